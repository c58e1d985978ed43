// Without `validatorUrl: null`, Swagger UI would send this instance's address to its makers.
const show = (url, dom_id) => SwaggerUIBundle({ url, dom_id, validatorUrl: null });
const read = async (url) => (await fetch(url)).json();

show("/openapi.json", "#reference");

// Unless the instance is embedded, ingest is a service of its own, with a document of its own.
if (!("/v1/fixes" in (await read("/openapi.json")).paths)) {
  const { ingest_url } = await read("/map/settings.json");
  show(`${ingest_url ?? ""}/v1/ingest/openapi.json`, "#ingest-reference");
}
