import type { Dialog, OpenRequest } from '../../protocol/api/agents.ts';

export const QUESTION_TOOL = 'AskUserQuestion';
export const PLAN_TOOL = 'ExitPlanMode';

/** A dialog as scripts see it. */
export function requestOf(dialog: Dialog): OpenRequest {
  const { id, kind } = dialog;
  switch (dialog.kind) {
    case 'permission':
      return { id, kind, tool: dialog.tool, input: dialog.input };
    case 'question':
      return { id, kind, tool: QUESTION_TOOL, input: { questions: dialog.questions } };
    case 'plan':
      return { id, kind, tool: PLAN_TOOL, input: { plan: dialog.plan } };
    case 'terminal':
      return { id, kind, tool: null, input: null };
  }
}
