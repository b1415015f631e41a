// The projector's section.

import { get } from "../shared/api.js";
import { attempt } from "../shared/controls.js";
import { patch } from "../shared/dom.js";
import { heading, linkButton } from "./parts.js";

export const projector = {
  id: "projector",
  label: "Projector",
  icon: "projector",
  mount: (element) => ({
    async enter() {
      const link = (await attempt(get("/links")))?.links.find(({ role }) => role === "projector");
      patch(element, heading("The projector"), link && linkButton("projector", "Open the projector's page", link.url));
    },
  }),
};
