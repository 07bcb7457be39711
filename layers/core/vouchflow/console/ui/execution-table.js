// A list of executions, as a table.

import { h } from "../lib/dom.js";
import { duration, elapsed, money, shortId, time } from "../lib/format.js";
import { link, mockBadge, statusBadge } from "./kit.js";
import { table } from "./table.js";

/** @param {ExecutionSummary[]} executions @param {Me} me */
export const executionTable = (executions, me) =>
  table(
    {
      Workflow: ({ id, workflowName }) => [
        link(`#/executions/${id}`, workflowName),
        h("code", "muted id", shortId(id)),
      ],
      Status: (execution) => h("span", "row", statusBadge(execution.status), mockBadge(execution)),
      ...(me.role === "admin" && { Owner: ({ owner }) => owner }),
      Created: ({ createdAt }) => time(createdAt),
      "Took#": (execution) => duration(execution.finishedAt ? elapsed(execution) : null),
      "Cost#": ({ costUsd }) => money(costUsd),
    },
    executions,
  );
