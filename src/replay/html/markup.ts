import { printable } from '../../transcript/text/printable.ts';

/** HTML that is safe as it stands. Any other value that goes into a template is text. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  return content || content === 0
    ? printable(String(content)).replace(/[<>&"']/g, (sign) => `&#${sign.charCodeAt(0)};`)
    : '';
}

/** The only way in which a log's text reaches the page. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.reduce((all, part, at) => all + sourceOf(values[at - 1]) + part));
}
