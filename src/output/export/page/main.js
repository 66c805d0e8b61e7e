// Shows the view that the address names. The body's data-view says which one is complete.

const views = {};

async function showView(trace) {
  const links = [...document.querySelectorAll("nav a")];
  const chosen = links.find(link => link.hash === location.hash) ?? links[0];
  const name = chosen.hash.slice(1);
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = link !== chosen;
  }
  if (name === "timeline") (views.timeline ??= new Timeline(trace)).draw();
  if (name === "flame") {
    const nodes = await trace.flame();
    (views.flame ??= new Flame(nodes)).draw();
  }
  document.body.dataset.view = name;
  console.info(`${name} shown after ${Math.round(performance.now())} ms`);
}

function showNotice(text) {
  Object.assign(byId("notice"), { hidden: false, textContent: text });
}

async function main() {
  const trace = await Trace.load();
  const { target, lost, warnings = [] } = trace.summary;
  document.title = `${target} – spoor`;
  byId("target").textContent = byId("target").title = target;
  const notices = warnings.map(warning => `Warning: ${warning}.`);
  if (lost.events) notices.unshift(`${formatCount(lost.events)} events were lost. The figures lack them.`);
  if (notices.length) showNotice(notices.join(" "));
  byId("summary-view").append(...summarySections(trace, async event => {
    location.hash = "timeline";
    await showView(trace);
    views.timeline.revealEvent(event);
  }));
  onhashchange = () => showView(trace);
  matchMedia("(prefers-color-scheme: dark)").onchange = () => showView(trace);
  await showView(trace);
}

main().catch(error => showNotice(`This trace cannot be shown: ${error}`));
