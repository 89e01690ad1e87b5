// The menu of commands that opens above the box when `/` is typed.

import { element } from "./dom.js";

/**
 * @param {HTMLTextAreaElement} box
 * @param {(text: string) => void} fill Puts a text in the box.
 * @returns {{ update: () => void, takes: (key: string) => boolean }} `takes` returns whether the menu has used a key.
 */
export function offerCommands(box, fill) {
  const menu = element("#commands", HTMLElement);
  const commands = [...menu.querySelectorAll("li")];
  /** @type {HTMLLIElement[]} */
  let offered = [];
  let chosen = 0;

  const show = () => {
    menu.hidden = offered.length === 0;
    for (const command of commands) {
      command.hidden = !offered.includes(command);
      command.ariaSelected = String(command === offered[chosen]);
    }
    box.setAttribute("aria-activedescendant", offered[chosen]?.id ?? "");
    offered[chosen]?.scrollIntoView({ block: "nearest" });
  };

  for (const command of commands) command.onclick = () => fill(`${command.dataset.name} `);
  return {
    update() {
      offered = commands.filter(({ dataset }) => box.value && dataset.name?.startsWith(box.value.toLowerCase()));
      chosen = 0;
      show();
    },
    takes(key) {
      const name = offered[chosen]?.dataset.name;
      if (!name) return false;
      if (key === "ArrowDown" || key === "ArrowUp") chosen = (chosen + offered.length + (key === "ArrowDown" ? 1 : -1)) % offered.length;
      else if (key === "Escape") offered = [];
      else if (key === "Tab" || (key === "Enter" && name !== box.value)) fill(`${name} `);
      else return false;
      show();
      return true;
    },
  };
}
