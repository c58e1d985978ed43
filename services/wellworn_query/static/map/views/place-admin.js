// What the admin can do on a place's page: rename it, give it a photo, hide it and show it again.

import { request } from "../api.js";
import { action, field, form } from "../controls.js";
import { el, fill } from "../dom.js";
import { toast } from "../toast.js";

/** `changed` is called once a new name or photo is being served. */
export function placeAdmin({ id, properties }, changed) {
  const [place, photo] = ["places", "photos"].map((kind) => `/v1/${kind}/${encodeURIComponent(id)}`);
  const section = el("details.place-admin");
  const title = el("summary", {}, "Edit this place");
  const allEdits = el("p", {}, el("a", { href: "/ops#edits" }, "All edits"));

  async function serve(method, path, options, then = showChanged) {
    await request(method, path, { ...options, query: { rebuild: false } });
    await request("POST", "/v1/model/rebuild").catch((error) => {
      throw new Error(`That is saved, but shows only after the next build. ${error.message}`);
    });
    then();
  }

  /** On a phone, the name and the photo are out of sight from here. */
  function showChanged() {
    toast("Saved. Everyone now sees the change.");
    changed();
  }

  function showEditing() {
    const name = el("input", { value: properties.name, required: true, maxlength: 500, dir: "auto" });
    const file = el("input", { type: "file", accept: "image/jpeg,image/png,image/webp", required: true });
    const isUploaded = properties.image?.startsWith("/v1/photos/");
    fill(
      section,
      title,
      form([field("Name", name)], "Rename", () => serve("PATCH", place, { json: { name: name.value } })),
      form([field("Photo", file)], "Upload", () => serve("PUT", photo, { body: file.files[0] })),
      el(
        "div.buttons",
        {},
        isUploaded && action("button", {}, () => serve("DELETE", photo), "Remove the photo"),
        action("button", {}, () => serve("PATCH", place, { json: { hidden: true } }, showHidden), "Hide this place"),
      ),
      allEdits,
    );
  }

  function showHidden() {
    const unhide = action("button", {}, () => serve("PATCH", place, { json: { hidden: false } }), "Show it again");
    fill(section, title, el("p", { role: "status" }, "Hidden, with whatever later stands here."), unhide, allEdits);
    unhide.focus();
  }

  showEditing();
  return section;
}
