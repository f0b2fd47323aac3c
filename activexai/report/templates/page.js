function holds(formula, valueOf) {
  if (!formula.parts) return valueOf(formula.variable) === formula.value;
  const count = formula.parts.filter((part) => holds(part, valueOf)).length;
  return "odd" in formula ? (count % 2 === 1) === formula.odd : count >= formula.count;
}

for (const rule of document.querySelectorAll(".rule")) {
  const formula = JSON.parse(rule.dataset.formula);
  const clauses = JSON.parse(rule.dataset.clauses);
  const controls = [...rule.querySelectorAll("[data-variable]")];
  const own = new Map(controls.filter((one) => one.dataset.own).map((one) => [+one.dataset.variable, one.dataset.own === "1"]));
  const changed = new Set();
  const valueOf = (variable) => own.get(variable) !== changed.has(variable);
  const caption = rule.querySelector("[data-other]");
  const firstCaption = caption?.textContent;

  const show = () => {
    for (const control of controls) {
      const variable = +control.dataset.variable;
      control.setAttribute("aria-pressed", changed.has(variable));
      control.classList.toggle("on", valueOf(variable));
      if (control.dataset.texts) control.textContent = JSON.parse(control.dataset.texts)[+valueOf(variable)];
    }
    const value = holds(formula, valueOf);
    const claim = value || rule.dataset.implies === "0" ? `says that ${clauses[+value]}` : "says nothing";
    const state = changed.size ? `With ${changed.size} changed` : "As it stands";
    rule.querySelector(".says").textContent = `${state}, the formula is ${value}, so the rule ${claim}.`;
    // A route is drawn only for changes that the planner was really asked about.
    const key = [...changed].sort((a, b) => a - b).join(",");
    const routes = [...rule.querySelectorAll("[data-changes]")];
    for (const route of routes) route.setAttribute("visibility", route.dataset.changes === key ? "visible" : "hidden");
    const known = routes.some((route) => route.dataset.changes === key);
    if (caption) caption.textContent = !key ? firstCaption : known ? "the route after this change" : "no route is stored for this change";
  };

  for (const control of controls) {
    const toggle = () => {
      if (!changed.delete(+control.dataset.variable)) changed.add(+control.dataset.variable);
      show();
    };
    control.addEventListener("click", toggle);
    if (control instanceof SVGElement) {
      control.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        toggle();
      });
    }
  }
  show();
}

for (const film of document.querySelectorAll(".film")) {
  const video = film.querySelector("video");
  video.addEventListener("timeupdate", () => {
    film.querySelector(".timeline i").style.left = `${(100 * video.currentTime) / video.duration}%`;
  });
  for (const button of film.querySelectorAll("[data-at]")) {
    // A little past the start, so that rounding does not land in the period before.
    button.addEventListener("click", () => (video.currentTime = (+button.dataset.at + 0.02) * video.duration));
  }
}

// In a notebook, the page is in a frame, which should be as tall as it is.
if (window.frameElement) {
  new ResizeObserver(() => (window.frameElement.style.height = `${document.body.scrollHeight + 20}px`)).observe(document.body);
}
