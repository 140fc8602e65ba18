// The address holds the open row and the filters, as in #check-orders?q=finance&sort=week.

const form = document.getElementById("filters");
const clear = form.querySelector("[type=reset]");
const FIELDS = ["q", "status", "owner", "sort"];

// What a row says, without the headings that every row has, and which dashboards it feeds.
function indexed(row) {
  const parts = all(".badge, .what, .blame, h3, h4, .body p, .groups, .step, dd:not(.feeds)", row);
  const words = [row.dataset.names, ...parts.map((part) => part.textContent)];
  return { row, text: words.join(" ").toLowerCase(), feeds: BigInt(row.dataset.feeds ?? 0) };
}

const [dashboards, causes, checks] = [".dashboard", ".cause", ".check"].map((kind) => all(kind).map(indexed));
const dashboardNames = dashboards.map(({ row }) => row.dataset.names.toLowerCase());
const unfolded = new Set();
let current = null;

// Words that stand together in a dashboard's name count as one, or "Store 1" would match every store.
function wordsOf(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean), phrase = words.join(" ");
  return phrase && dashboardNames.some((name) => name.includes(phrase)) ? [phrase] : words;
}

// Words that a row lacks must all be in the name of one dashboard that it feeds.
function matcher(words) {
  const named = words.map((word) => (
    dashboardNames.reduce((bits, name, n) => (name.includes(word) ? bits | (1n << BigInt(n)) : bits), 0n)
  ));
  return ({ text, feeds }) => {
    const wanted = named.filter((_, n) => !text.includes(words[n]));
    return !wanted.length || wanted.reduce((bits, more) => bits & more, feeds) !== 0n;
  };
}

function sortChecks(column) {
  const share = ({ row }) => (column ? parseFloat(row.querySelector(`.${column}`).textContent) : NaN);
  const ranked = checks.map((check) => [share(check), check.row]).map(([n, row]) => [Number.isNaN(n) ? 101 : n, row]);
  const rows = ranked.sort(([a], [b]) => a - b).map(([, row]) => row);
  if (all(".check").some((row, n) => row !== rows[n])) document.querySelector("#checks .columns").after(...rows);
}

function fold(section) {
  const rows = all(".row:not([hidden])", section);
  const shown = unfolded.has(section) ? rows.length : Number(section.dataset.shown ?? rows.length);
  rows.forEach((row, n) => row.classList.toggle("folded", n >= shown && row !== current));
  const folded = all(".folded:not([hidden])", section).length;
  for (const button of all(".rest", section)) {
    button.hidden = !folded;
    button.textContent = `Show ${folded.toLocaleString("en")} more`;
  }
  const nothing = section.querySelector(".nothing");
  (nothing ?? section).hidden = nothing ? rows.length > 0 : !rows.length;
}

function applyFilters() {
  const { q, status = "", owner = "", sort } = Object.fromEntries(new FormData(form));
  const words = wordsOf(q), matches = matcher(words);
  for (const item of [...dashboards, ...causes]) item.row.hidden = !matches(item);
  for (const item of checks) {
    const { dataset } = item.row;
    item.row.hidden = !(matches(item) && ["", dataset.status].includes(status) && ["", dataset.owner].includes(owner));
  }
  for (const row of all("tr.row")) row.hidden = document.getElementById(row.querySelector("a").hash.slice(1)).hidden;
  sortChecks(sort);
  all("section:has(.row)").forEach(fold);

  const isFiltered = Boolean(words.length || status || owner);
  const found = checks.filter(({ row }) => !row.hidden).length;
  document.getElementById("attainment").hidden = words.length > 0;
  document.getElementById("matches").value = isFiltered ? `The filters leave ${found} of ${checks.length} checks.` : "";
  clear.hidden = !(isFiltered || sort);
}

function mark(row) {
  current?.classList.remove("marked");
  current = row;
  current?.classList.add("marked");
}

function writeAddress() {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  const id = current && !current.hidden ? current.id : "";
  history.replaceState(null, "", `#${id}${query && "?"}${query}`);
}

function readAddress() {
  const [id, query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query), target = document.getElementById(id);
  for (const field of FIELDS.map((name) => form.elements[name])) {
    field.value = given.get(field.name) ?? "";
    if (field.selectedIndex === -1) field.value = "";
  }
  mark(target?.matches(".row") ? target : null);
  applyFilters();
  if (target?.matches("details")) target.open = true;
  target?.scrollIntoView();
}

function changed() {
  applyFilters();
  writeAddress();
}

document.addEventListener("input", ({ target }) => {
  changed();
  // The search box follows the reader down the page, but what it finds starts at the top.
  const top = document.querySelector("header").offsetHeight;
  if (target.name === "q" && scrollY > top) scrollTo(0, top);
});
document.addEventListener("click", ({ target }) => {
  const row = target.closest(".row > summary")?.parentElement;
  if (row && (!row.open || row === current)) {
    mark(row.open ? null : row);
    writeAddress();
  }
  if (target.matches(".rest")) {
    unfolded.add(target.closest("section"));
    applyFilters();
  }
});
clear.addEventListener("click", () => {
  form.reset();
  changed();
});
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);
form.hidden = document.getElementById("choices").hidden = false;
readAddress();
