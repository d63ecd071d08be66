// The view lives in the page's address, so that a reload or a shared link opens the same one.
const address = {
  get: (key) => new URLSearchParams(location.hash.slice(1)).get(key) ?? "",
  of: (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`,
  all: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  // For a change that the page has already shown.
  update: (changes) => history.replaceState(null, "", address.of({ ...address.all(), ...changes })),
};

const link = (text, view) => element("a", { href: address.of(view) }, text);

// `choices` holds [key, label, options].
function filterBar(choices, refresh) {
  const change = (key, value) => {
    address.update({ [key]: value, open: "", response: "", at: "list" });
    refresh();
  };
  const search = element("input", {
    type: "search",
    value: address.get("search"),
    oninput: () => change("search", search.value),
  });
  return element(
    "div",
    { className: "filters", role: "search" },
    labelled("Search", search),
    choices.map(([key, label, options]) =>
      labelled(
        label,
        choice([["", "All"], ...options], address.get(key), (value) => change(key, value)),
      ),
    ),
  );
}

const searched = () => address.get("search").trim().toLowerCase();

// Draws the page now and whenever a link changes its address, and goes to the place that it names.
function showPage(draw) {
  history.scrollRestoration = "manual";
  function show() {
    document.querySelector("main").replaceChildren(element("div", {}, draw()));
    const opened = address.get("at") === "list" && document.querySelector("#list details[open]");
    const place = opened || document.getElementById(address.get("at"));
    if (!place) return;
    place.scrollIntoView();
    Object.assign(place, { tabIndex: -1 }).focus({ preventScroll: true });
  }
  addEventListener("hashchange", show);
  // A link to the view that is already open changes no address.
  addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && show());
  show();
}
