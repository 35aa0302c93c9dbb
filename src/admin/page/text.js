// Elements and figures. Text from clients never becomes markup.

/** Strings are text, with control and direction characters made visible. */
export function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const visible = (value) => (typeof value === "string" ? value.replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd") : value);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy refuses a style attribute, but not the object model.
    if (name === "style") Object.assign(node.style, value);
    else if (value !== undefined) node.setAttribute(name, visible(value));
  }
  node.append(...children.map(visible));
  return node;
}

/** Leaves unchanged children alone, so that a selection or the focus survives an update. */
export function update(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastChild.remove();
}

export const NOTHING = "–";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function number(value) {
  if (value >= 1e5) return compact.format(value);
  return value.toLocaleString("en", { maximumFractionDigits: value < 1 ? 2 : value < 10 ? 1 : 0 });
}

export function percent(share) {
  return share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`;
}

export function duration(seconds) {
  if (seconds === null) return NOTHING;
  if (seconds === 0) return "0";
  if (seconds < 0.9995) return `${number(seconds * 1000)} ms`;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${number(seconds / size)} ${unit}`;
}

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return `${number(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function clock(time, withSeconds = true) {
  return new Date(time * 1000).toTimeString().slice(0, withSeconds ? 8 : 5);
}
