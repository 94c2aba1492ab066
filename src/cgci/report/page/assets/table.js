// Renders a sortable table a page of rows at a time, however many it holds.
// A column has a `title`, a `cell(row)` and a `key(row)`. Numbers sort by size, and null sorts last.

class Table {
  #rows = [];

  constructor(columns, { sortedBy, pageSize, onRender = () => {} }) {
    Object.assign(this, { columns, sortedBy, pageSize, onRender, isReversed: false });
    this.headings = columns.map((column) => {
      const button = element("button", { title: column.hint ?? "", onclick: () => this.#sortBy(column) }, column.title);
      return element("th", { className: column.isText ? "" : "figure" }, button);
    });
    this.body = element("tbody");
    this.more = element("button", { className: "rest", onclick: () => this.#renderPage() });
    this.head = element("thead", {}, element("tr", {}, this.headings));
    this.element = element("div", { className: "table" }, element("table", {}, this.head, this.body), this.more);
  }

  show(rows = this.#rows) {
    const { key, isText } = this.sortedBy;
    const direction = Boolean(isText) === this.isReversed ? -1 : 1;
    const keyed = rows.map((row) => ({ row, key: key(row) }));
    const known = keyed.filter(({ key }) => key !== null);
    known.sort((a, b) => direction * (a.key < b.key ? -1 : a.key > b.key ? 1 : 0));
    this.#rows = rows;
    this.sorted = [...known, ...keyed.filter(({ key }) => key === null)].map(({ row }) => row);
    const order = direction > 0 ? "ascending" : "descending";
    this.columns.forEach((column, index) => {
      this.headings[index].ariaSort = column === this.sortedBy ? order : null;
    });
    this.body.replaceChildren();
    this.#renderPage();
  }

  #sortBy(column) {
    this.isReversed = column === this.sortedBy && !this.isReversed;
    this.sortedBy = column;
    this.show();
  }

  #renderPage() {
    const rendered = this.body.children.length;
    for (const row of this.sorted.slice(rendered, rendered + this.pageSize)) {
      this.body.append(element("tr", { row }, this.columns.map((column) => column.cell(row))));
    }
    const left = this.sorted.length - this.body.children.length;
    this.more.hidden = !left;
    this.more.textContent = `Show more (${amount(left)} left)`;
    this.onRender();
  }
}
