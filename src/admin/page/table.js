// A table that sorts by any column and starts with its first rows.

import { element, update } from "./text.js";

/**
 * A column has a `title`, the `value` that it sorts by, and optionally `show`, `kind` (a class) and a `hint`.
 * Returns the function that takes the rows.
 */
export function table(id, { columns, empty, sortBy, limit = 8 }) {
  let rows = [];
  let sorted = columns.find((column) => column.title === sortBy);
  let descending = true;
  let showsAll = false;

  const heads = columns.map((column) => {
    const button = element("button", { title: column.hint }, column.title);
    button.onclick = () => {
      descending = column === sorted ? !descending : column.kind === "num";
      sorted = column;
      draw();
    };
    return element("th", { class: column.kind, scope: "col" }, button);
  });
  const body = element("tbody", {});
  const head = element("thead", {}, element("tr", {}, ...heads));
  const frame = element("div", { class: "scroll", hidden: "" }, element("table", {}, head, body));
  const nothing = element("p", { class: "empty" }, empty);
  const more = element("button", { class: "more", hidden: "" });
  more.onclick = () => {
    showsAll = !showsAll;
    draw();
  };
  document.getElementById(id).append(frame, nothing, more);

  function compare(a, b) {
    const [x, y] = (descending ? [b, a] : [a, b]).map(sorted.value);
    return sorted.kind === "num" ? (x ?? -1) - (y ?? -1) : String(x).localeCompare(y, "en", { numeric: true });
  }

  function cell(column, row) {
    const value = column.value(row);
    return element("td", { class: column.kind }, column.show ? column.show(value, row, rows) : value);
  }

  function draw() {
    const shown = (sorted ? [...rows].sort(compare) : rows).slice(0, showsAll ? rows.length : limit);
    update(body, shown.map((row) => element("tr", {}, ...columns.map((column) => cell(column, row)))));
    heads.forEach((head, index) => {
      head.ariaSort = columns[index] === sorted ? (descending ? "descending" : "ascending") : null;
    });
    frame.hidden = rows.length === 0;
    nothing.hidden = rows.length > 0;
    more.hidden = rows.length <= limit;
    more.textContent = showsAll ? "Show fewer" : `Show all ${rows.length}`;
  }

  return (latest) => {
    rows = latest;
    draw();
  };
}
