// Claude Code's suggestions for "don't ask again", in the words of its settings.
import { fieldsOf, listOf } from '../../../../transcript/records/fields.ts';
import type { ToolCall } from '../../terminal/driver.ts';
import type { DialogOf } from './kind.ts';

type Rules = NonNullable<DialogOf<'permission'>['always']>;

const DESTINATIONS = new Map<unknown, string>([
  ['session', 'this session only'],
  ['localSettings', '.claude/settings.local.json'],
  ['projectSettings', '.claude/settings.json'],
  ['userSettings', 'your settings.json'],
]);

/** A suggestion that only changes the mode is the choice to accept edits. */
export function savesRules(call: ToolCall | null): boolean {
  return call?.suggestions?.some((suggestion) => fieldsOf(suggestion).type !== 'setMode') ?? false;
}

/** One of a kind that is not known shows as it is, so that nothing is saved unseen. */
export function rulesOf({ suggestions = [] }: ToolCall): Rules {
  return suggestions.flatMap((suggestion) => {
    const { type, behavior, rules, directories, mode, destination } = fieldsOf(suggestion);
    const ruleOf = (rule: unknown): string => {
      const { toolName, ruleContent } = fieldsOf(rule);
      return ruleContent === undefined ? String(toolName) : `${toolName}(${ruleContent})`;
    };
    let words = [JSON.stringify(suggestion)];
    if (type === 'addRules' && behavior === 'allow') words = listOf(rules).map(ruleOf);
    else if (type === 'addDirectories') words = listOf(directories).map((folder) => `access to ${folder}`);
    else if (type === 'setMode') words = [`the mode ${mode}`];
    return words.map((rule) => ({ rule, savedIn: DESTINATIONS.get(destination) ?? String(destination) }));
  });
}

/** `Bash(npm test *), Bash(ls) → .claude/settings.local.json`. */
export function describeRules(rules: Rules): string {
  const places = [...new Set(rules.map(({ savedIn }) => savedIn))];
  const inPlace = (place: string | null): string =>
    rules
      .filter(({ savedIn }) => savedIn === place)
      .map(({ rule }) => rule)
      .join(', ') + (place === null ? '' : ` → ${place}`);
  return places.map(inPlace).join('; ');
}
