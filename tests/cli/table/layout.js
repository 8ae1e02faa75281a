// Runs in the page. Gives a function for each moment, which shows it and lists all that is cut off,
// covered, too small to tap, or moved by whatever more the player has called up.
async (moments) => {
  const { state } = await import("/static/state.js");
  const { noteOf, show } = await import("/static/turn.js");
  const { draw } = await import("/static/draw.js");
  const { showTrouble } = await import("/static/connection.js");
  const breaksAWord = ({ lastChild: text }) => [...text.data.matchAll(/\w+/g)].some(({ 0: word, index }) => {
    const range = new Range();
    range.setStart(text, index);
    range.setEnd(text, index + word.length);
    return new Set([...range.getClientRects()].map((line) => line.top)).size > 1;
  });
  return JSON.parse(moments).map(({ table, rules, scene, film, extra }) => () => {
    showTrouble(""); // These checks keep the page so busy that its request for news may fail.
    Object.assign(state, { table, rules, film: film ? [scene] : null, review: null, rating: null });
    show(scene, !film && Boolean(scene.explained));
    const all = (selector) => [...document.querySelectorAll(selector)];
    const places = () => new Map(all("#hand .slot, #calls button").map((one) => [one, JSON.stringify(one.getBoundingClientRect())]));
    const before = places();
    Object.assign(state, extra);
    if (extra.picked) state.note = noteOf({ ...extra.picked, card: extra.picked.action });
    if (Object.keys(extra).length) draw();

    const faults = [], name = (one) => `${one.id || one.getAttribute("class")} ${one.dataset.action ?? one.textContent.slice(0, 20)}`;
    for (const [one, place] of places()) {
      if (!film && before.has(one) && before.get(one) !== place) faults.push(`moved: ${name(one)}`);
    }
    const parts = "#hand .slot, #calls button, #status > p, #trick .play, #notes > *, .plate, .fact, nav button, #ending :is(button, select, tr), #stepper > *, .plate .seal";
    // On the smallest phone the other hands of a replay may scroll.
    const hands = innerHeight < 600 && innerWidth < innerHeight ? [] : all(".open .card");
    for (const one of [...all(parts), ...hands].filter((one) => one.checkVisibility())) {
      const { left, right, top, bottom, width, height } = one.getBoundingClientRect();
      // These points lie just inside the rounded corners. The tags on cards let a tap through.
      const points = [[left + 4, top + 4], [right - 4, top + 4], [left + 4, bottom - 4], [right - 4, bottom - 4], [left + width / 2, top + height / 2]];
      const covers = (other) => !one.contains(other) && !other?.matches(".chip");
      if (left < 0 || top < 0 || right > innerWidth || bottom > innerHeight) faults.push(`outside: ${name(one)}`);
      else if (points.some(([x, y]) => covers(document.elementFromPoint(x, y)))) faults.push(`covered: ${name(one)}`);
      if (one.matches("button") && Math.min(width, height) < 28) faults.push(`small: ${name(one)}`);
      if (one.matches("button.call, nav button") && one.scrollWidth > one.clientWidth + 1) faults.push(`overfull: ${name(one)}`);
    }
    for (const one of all(".plate .name, .open .name")) if (breaksAWord(one)) faults.push(`broken: ${name(one)}`);
    if (all(".chip").some((one) => parseFloat(getComputedStyle(one).fontSize) < 11)) faults.push("a chip is tiny");
    const { scrollWidth, scrollHeight } = document.documentElement;
    if (scrollWidth > innerWidth || scrollHeight > innerHeight) faults.push("the page scrolls");
    const felt = document.getElementById("felt").getBoundingClientRect();
    if (all(".chip").some((one) => one.getBoundingClientRect().bottom > felt.bottom)) faults.push("a chip is cut off");
    const top = (selector) => document.querySelector(selector)?.getBoundingClientRect().top;
    if (top(".open") < top("#hand")) faults.push("another hand comes first");
    showTrouble("The game has stopped. The host's terminal says why, and it can be resumed.");
    const alert = document.getElementById("alert");
    if (alert.scrollHeight > alert.clientHeight || alert.getBoundingClientRect().bottom > felt.top) faults.push("the alert covers the felt");
    showTrouble("");
    return {
      faults,
      cards: all("#hand .card").length,
      moves: all("[data-action]:enabled").map((one) => one.dataset.action),
      text: document.getElementById("status").innerText,
    };
  });
}
