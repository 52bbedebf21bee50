import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Fields, fieldsOf } from '../../../../transcript/records/fields.ts';
import { textIn } from '../../../../transcript/render/tools/call.ts';
import { stringOf } from '../../files/json.ts';
import { withoutWhitespace } from '../../screen/lines.ts';
import type { ToolCall } from '../../terminal/driver.ts';
import {
  type ApprovalView,
  acceptsEdits,
  allowOrDeny,
  alwaysRow,
  otherChoicesIn,
  otherOptions,
  readApproval,
  switchMode,
} from './approval.ts';
import { patchFor } from './edit-patch.ts';
import type { CardOption, CardSpec, DialogKind, DialogOf } from './kind.ts';
import { describeRules, rulesOf, savesRules } from './rules.ts';

type Permission = DialogOf<'permission'>;

const SUBJECT_KEYS = ['command', 'file_path', 'notebook_path', 'url', 'pattern', 'query', 'skill', 'screen'];
const EDIT_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];

/** Claude Code asks whether a tool call may run. */
export const permission: DialogKind<Permission, ApprovalView> = {
  ...allowOrDeny,
  tool: null,
  runsWhenAllowed: true,

  readScreen: (screen) => readApproval(screen, 'permission', /Do you want to/),
  showsCall,
  fromCall(id, call, view) {
    const [{ name: tool, input }, patch] = [call, patchFor(call)];
    return {
      kind: 'permission',
      id,
      tool,
      input,
      ...(patch && { patch }),
      ...choicesOf(call, view && showsCall(view, call) ? view : null),
    };
  },
  fromScreen: (id, view) => ({
    kind: 'permission',
    id,
    tool: view.title,
    input: { screen: view.body },
    ...choicesOf(null, view),
  }),
  fingerprint: ({ position, title, body }) => [position, title, withoutWhitespace(body)],
  isCutOff,
  isCallOf,

  verb: 'allow',
  subject: ({ tool, input }) => [tool, subjectOf(input) ?? []].flat().join(': '),
  request: ({ tool, input }) => ({ tool, input }),
  card,

  hookDecision(_dialog, { suggestions }, answer) {
    if (answer.kind === 'allow' && answer.always) return { updatedPermissions: suggestions };
    return acceptsEdits(answer) ? switchMode('acceptEdits') : {};
  },
};

/** With no hook, the terminal's own words are all that is known of the rule. */
function choicesOf(call: ToolCall | null, view: ApprovalView | null): Pick<Permission, 'always' | 'otherChoices'> {
  const row = alwaysRow(view)?.replace(/^Yes,? (and )?/, '');
  const always = call && savesRules(call) ? rulesOf(call) : row && [{ rule: row, savedIn: null }];
  return { ...(always && { always }), ...otherChoicesIn(view, EDIT_TOOLS.includes(call?.name ?? '')) };
}

/** The part of a tool's input by which a person knows the call. */
function subjectOf(input: unknown): string | null {
  return stringOf(SUBJECT_KEYS.map((key) => fieldsOf(input)[key]).find(stringOf));
}

function showsCall(view: ApprovalView, { name, input }: ToolCall): boolean {
  const fields = fieldsOf(input);
  const command = stringOf(fields.command);
  if (command !== null) return withoutWhitespace(view.subject) === withoutWhitespace(command);
  const subject = subjectOf(input);
  if (subject === null) return showsMcpCall(view, name, fields);
  const body = withoutWhitespace(view.body);
  const written = stringOf(fields.new_string ?? fields.content);
  if (written === null) return body.includes(withoutWhitespace(subject));
  // A diff has numbers and signs in its margin, also on the rows that a long line wraps to.
  const letters = (text: string): string => text.replace(/[^\p{L}]+/gu, '');
  const shown = letters(body);
  return (
    body.includes(withoutWhitespace(basename(subject))) &&
    written.split('\n').every((line) => shown.includes(letters(line)))
  );
}

/** The dialog names the server and the tool in words, and lists each argument. */
function showsMcpCall({ body, subject }: ApprovalView, name: string, input: Fields): boolean {
  const [prefix, ...parts] = name.split('__');
  const words = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
  const isNamed = prefix === 'mcp' && words(body).startsWith(`${words(parts.join(''))}tool`);
  return isNamed && words(subject) === words(JSON.stringify(input));
}

function isCutOff(view: ApprovalView, whole: ApprovalView): boolean {
  const [rows, wholeRows] = [view.body.split('\n'), whole.body.split('\n')];
  const isStart = (row: string, at: number): boolean =>
    withoutWhitespace(wholeRows[at] ?? '').startsWith(withoutWhitespace(row));
  const hasLess = withoutWhitespace(view.body) !== withoutWhitespace(whole.body);
  return hasLess && view.position === whole.position && rows.length === wholeRows.length && rows.every(isStart);
}

function isCallOf({ tool, input }: Permission, call: ToolCall): boolean {
  const subject = subjectOf(call.input);
  const screen = stringOf(fieldsOf(input).screen);
  if (screen !== null) {
    // The screen shows a path relative to the working folder, so only its last part is compared.
    return (
      subject !== null && withoutWhitespace(screen).includes(withoutWhitespace(subject.split('/').at(-1) || subject))
    );
  }
  if (call.name !== tool) return false;
  return subject === null ? isDeepStrictEqual(call.input, input) : subject === subjectOf(input);
}

function card(dialog: Permission, toolLabel: (tool: string) => string): CardSpec {
  const { tool, input, patch, always } = dialog;
  // Where neither a hook nor the transcript has the call, the dialog's own words stand in for it.
  const screen = Object.keys(input ?? {}).length === 1 && !tool.startsWith('mcp__') ? textIn(input, 'screen') : '';
  const options: CardOption[] = [
    { label: 'Allow', action: { kind: 'allow' } },
    { label: 'Deny', action: { kind: 'deny' } },
    { label: 'Deny, and say what to do instead', action: 'deny-with-reason' },
  ];
  if (EDIT_TOOLS.includes(tool)) {
    options.push({ label: 'Allow, and accept later edits', action: { kind: 'allow', acceptEdits: true } });
  }
  if (always)
    options.push({
      label: "Allow, and don't ask again",
      description: describeRules(always),
      action: { kind: 'allow', always: true },
    });
  options.push(...otherOptions(dialog));
  return {
    layout: 'options',
    title: `Allow ${toolLabel(tool)}?`,
    body: screen ? { format: 'verbatim', text: screen } : { format: 'tool-call', tool, input, patch },
    options,
  };
}
