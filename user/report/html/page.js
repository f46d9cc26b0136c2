// SPDX-License-Identifier: MIT
// Draws the chosen pair's route, and copies commands. Every sentence is in the page already.
"use strict";

const choices = [...document.querySelectorAll("a.choice[href]")];
const cells = choices.filter(choice => choice.closest(".map"));
const opening = document.querySelector("[aria-current]");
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

// Brings the route and its walk into view: beside the map where there is room, and else under it.
function reveal() {
	const tree = document.querySelector(".tree");
	const stacked = tree?.offsetLeft === document.querySelector(".pairs").offsetLeft;

	(stacked ? tree : document.querySelector(".explorer")).scrollIntoView();
}

function follow(event) {
	event.preventDefault();
	if (location.hash !== event.currentTarget.hash)
		history.pushState(null, "", event.currentTarget.hash);
	choose(event.currentTarget);
	reveal();
}

function step(event) {
	if (!steps[event.key] || event.altKey || event.ctrlKey || event.metaKey)
		return;
	event.preventDefault();
	const next = neighbour(event.currentTarget, steps[event.key]);
	if (next) {
		next.focus();
		history.replaceState(null, "", next.hash);
		choose(next);
		document.querySelector(".explorer").scrollIntoView();
	}
}

// An address that names a finding leaves the pair as it is.
function followAddress() {
	const named = choices.find(choice => choice.hash === location.hash);

	if (named || !location.hash)
		choose(named ?? opening);
	if (named)
		reveal();
}

// Where the page may not write to the clipboard, the command is at least selected.
function addCopyButton(commands) {
	const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
	const box = Object.assign(document.createElement("div"), { className: "commands" });

	commands.replaceWith(box);
	box.append(commands, button);
	button.addEventListener("click", async () => {
		getSelection().selectAllChildren(commands);
		await navigator.clipboard?.writeText(commands.textContent);
		button.textContent = navigator.clipboard ? "Copied" : "Selected";
	});
	button.addEventListener("blur", () => button.textContent = "Copy");
}

document.querySelectorAll("pre").forEach(addCopyButton);
if (choices.length) {
	document.documentElement.classList.add("has-script");
	choices.forEach(choice => choice.addEventListener("click", follow));
	cells.forEach(cell => cell.addEventListener("keydown", step));
	completion?.addEventListener("change", draw);
	addEventListener("hashchange", followAddress);
	choose(opening);
	addEventListener("load", followAddress);
}
