// Without `validatorUrl: null`, Swagger UI would send this instance's address to its makers.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#reference", validatorUrl: null });
