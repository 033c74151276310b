// Finding and making elements. Content goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function svgElement(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

/** A colour of the style sheet, so that the room and the panel agree. */
export const themeColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const setText = (id, text) => (byId(id).textContent = text);

export function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act(event);
  };
}

/** A list's button for an object. `point` gets its id while it has the pointer or the focus, and `choose` on a click. */
export function pointer(id, { point, choose }, ...content) {
  const [enter, leave] = [() => point([id]), () => point([])];
  const events = { onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave, onclick: () => choose?.(id) };
  return element("li", {}, element("button", { type: "button", ...events }, ...content));
}
