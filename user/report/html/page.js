// SPDX-License-Identifier: MIT
// Draws the chosen pair's route. Every route and sentence is in the page already.
"use strict";

const choices = [...document.querySelectorAll("a.choice")];
const cells = [...document.querySelectorAll(".map a.choice")];
const completion = document.getElementById("completion");
const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function draw() {
	const pair = document.querySelector(".pair.chosen").dataset;

	if (!completion) // there is no drawing
		return;
	const walk = completion.checked ? "completion" : "request";
	document.getElementById("caption").textContent = pair[walk + "Caption"];
	document.getElementById("route").setAttribute("d", pair[walk]);
	for (const node of document.querySelectorAll("svg [data-id]"))
		node.classList.toggle("end", [pair.from, pair.to].includes(node.dataset.id));
}

function choose(choice) {
	document.querySelector("[aria-current]").removeAttribute("aria-current");
	document.querySelector(".pair.chosen").classList.remove("chosen");
	choice.setAttribute("aria-current", "true");
	document.querySelector(choice.hash).classList.add("chosen");

	// The map is one stop for the Tab key; the arrow keys move within it.
	const stop = cells.includes(choice) ? choice : cells[0];
	for (const cell of cells)
		cell.tabIndex = cell === stop ? 0 : -1;
	draw();
}

// The next pair from this one, past the empty diagonal; undefined at the map's edge.
function neighbour(choice, [down, across]) {
	const here = choice.closest("td");
	const rows = here.closest("table").rows;
	const at = distance => rows[here.parentNode.rowIndex + distance * down]
		?.cells[here.cellIndex + distance * across]?.querySelector("a");

	return at(1) ?? at(2);
}

function follow(event) {
	event.preventDefault();
	choose(event.currentTarget);
}

function step(event) {
	if (!steps[event.key] || event.altKey || event.ctrlKey || event.metaKey)
		return;
	event.preventDefault();
	const next = neighbour(event.currentTarget, steps[event.key]);
	if (next) {
		next.focus();
		choose(next);
	}
}

function start() {
	choose(choices.find(choice => choice.hash === location.hash) ??
		document.querySelector("[aria-current]"));
}

if (choices.length) {
	document.documentElement.classList.add("has-script");
	choices.forEach(choice => choice.addEventListener("click", follow));
	cells.forEach(cell => cell.addEventListener("keydown", step));
	completion?.addEventListener("change", draw);
	addEventListener("hashchange", start);
	start();
}
