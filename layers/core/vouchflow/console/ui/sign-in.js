import { session } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, form } from "./actions.js";
import { notice } from "./kit.js";

/** @param {boolean} refused @param {() => unknown} proceed */
export function signIn(refused, proceed) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const hint = [
    "On your own machine, ",
    h("code", "", "vouchflow token"),
    " prints it. It is kept in this tab only.",
  ];
  const submit = () => {
    const text = token.value.trim();
    if (!/^[!-~]+$/.test(text))
      throw new Error("That is not a token: it has spaces or other stray characters.");
    session.begin(text);
    return proceed();
  };
  return h(
    "div",
    "card",
    h("h1", "", "Sign in"),
    refused && notice("bad", "That token is not valid. It may have been revoked."),
    form(field("Token", token, hint), "Sign in", submit),
  );
}
