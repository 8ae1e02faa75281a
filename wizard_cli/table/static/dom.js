// Building and updating the page. Strings only ever become text nodes, so names stay text.

export const $ = (id) => document.getElementById(id);

// Lets a caller write `condition && node` for a part that is not always there.
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...present(children));
  return node;
}

// Joins the names of the flags that are set, for a `className`.
export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

// Gives `parent` these children, but keeps the elements that are already there. A browser drops a
// tap, and the keyboard's focus, if the button is replaced while it is pressed.
export function update(parent, ...children) {
  const fresh = [...make("div", "", children).childNodes], old = [...parent.childNodes];
  old.slice(fresh.length).forEach((node) => node.remove());
  fresh.forEach((node, i) => {
    if (!old[i]) parent.append(node);
    else if (old[i].isEqualNode(node)) return;
    else if (isSameControl(old[i], node)) copyInto(old[i], node);
    else old[i].replaceWith(node);
  });
}

function isSameControl(old, node) {
  return node instanceof HTMLElement && old.nodeName === node.nodeName && old.dataset.action === node.dataset.action;
}

function copyInto(old, node) {
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    // The page's security policy forbids setting the style as an attribute.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  update(old, [...node.childNodes]);
}

export const number = (points) => `${points}`.replace("-", "−");
export const signed = (points) => (points > 0 ? `+${points}` : number(points));
