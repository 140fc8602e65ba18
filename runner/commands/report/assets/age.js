// The page works without its script, which adds the page's age, the plots and the filters.
"use strict";

const MINUTE = 60, HOUR = 3600, DAY = 86400;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function showAge() {
  const label = document.getElementById("page-age");
  const seconds = (Date.now() - Date.parse(label.dataset.written)) / 1000;
  const [size, unit] = seconds >= 3 * DAY ? [DAY, "d"] : seconds >= HOUR ? [HOUR, "h"] : [MINUTE, "m"];
  const ago = `${Math.floor(seconds / size)}${unit} ago`;
  label.textContent = ` · written ${seconds < MINUTE ? "just now" : ago}`;
  document.getElementById("outdated").hidden = seconds <= DAY;
}

showAge();
setInterval(showAge, MINUTE * 1000);
