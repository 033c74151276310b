// The API key: asked for when the server wants one, and kept for as long as the tab.

import { byId } from "./dom.js";

const STORED_AS = "vantage3d-api-key";

export const storedKey = () => sessionStorage.getItem(STORED_AS);

/** The API's page needs the key too, which a link cannot carry. */
const hideApiLink = () => (byId("api-link").hidden = Boolean(storedKey()));
hideApiLink();

/** Resolves to whether a key was entered. */
export function askForKey() {
  const [dialog, input] = [byId("key-dialog"), byId("key")];
  byId("key-reason").textContent = storedKey()
    ? "The server refused that key. Try another."
    : "This server needs its API key.";
  input.value = "";
  dialog.oncancel = () => (input.value = "");
  dialog.showModal();
  return new Promise((resolve) => {
    const keep = () => {
      if (input.value) sessionStorage.setItem(STORED_AS, input.value.trim());
      hideApiLink();
      resolve(input.value !== "");
    };
    dialog.addEventListener("close", keep, { once: true });
  });
}
