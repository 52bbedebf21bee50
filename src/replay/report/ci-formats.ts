import type { CheckReport, FileReport } from '../check/report.ts';
import { driftPhrase, problemLine, shownPath, totalsLine } from './words.ts';

function closingLines(report: CheckReport): string[] {
  const drift = report.drift.map((entry) => `Drift in Claude Code ${entry.version}: ${driftPhrase(entry)}`);
  return [...drift, totalsLine(report)];
}

/** One test for each file. JSON strings are YAML, so no message can leave its block. */
export function tap(report: CheckReport): string[] {
  const tests = report.files.flatMap((file, index) => {
    const name = shownPath(file)
      .replace(/[\\#]/g, '\\$&')
      .replace(/\{\s*$/, '$&.');
    const problems = file.problems.flatMap(({ line, severity, code, message }) => [
      `    - line: ${line}`,
      `      severity: ${severity}`,
      `      code: ${code}`,
      `      message: ${JSON.stringify(message)}`,
    ]);
    const details = problems.length > 0 ? ['  ---', '  problems:', ...problems, '  ...'] : [];
    return [`${file.ok ? 'ok' : 'not ok'} ${index + 1} - ${name}`, ...details];
  });
  return ['TAP version 13', `1..${report.files.length}`, ...tests, ...closingLines(report).map((line) => `# ${line}`)];
}

function xml(text: string): string {
  return text.replace(/[\ufffe\uffff]/g, '\ufffd').replace(/[<>&"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

function testCase(file: FileReport): string {
  const opening = `    <testcase classname="${file.format}" name="${xml(shownPath(file))}" file="${xml(shownPath(file))}"`;
  const worst = file.problems.find(({ severity }) => severity === 'error') ?? file.problems[0];
  if (!worst) return `${opening}/>`;
  const body = xml(file.problems.map((problem) => problemLine(file, problem)).join('\n'));
  const inside = file.ok
    ? `<system-out>${body}</system-out>`
    : `<failure type="${worst.code}" message="${xml(`line ${worst.line}: ${worst.message}`)}">${body}</failure>`;
  return `${opening}>\n      ${inside}\n    </testcase>`;
}

export function junit(report: CheckReport): string[] {
  const counts = `tests="${report.files.length}" failures="${report.files.filter(({ ok }) => !ok).length}" errors="0"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="cockpit replay check" ${counts}>`,
    ...report.files.map(testCase),
    `    <system-out>${xml(closingLines(report).join('\n'))}</system-out>`,
    '  </testsuite>',
    '</testsuites>',
  ];
}

function percentEscaped(text: string, special: RegExp): string {
  return text.replace(special, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** Workflow commands, which GitHub Actions shows as annotations. Every line is one, so no text can start another. */
export function github(report: CheckReport): string[] {
  const annotations = report.files.flatMap((file) =>
    file.problems.map(({ line, severity, code, message }) => {
      const path = percentEscaped(shownPath(file), /[%:,]/g);
      return `::${severity} file=${path},line=${line},title=${code}::${percentEscaped(message, /%/g)}`;
    }),
  );
  return [...annotations, ...closingLines(report).map((line) => `::notice::${percentEscaped(line, /%/g)}`)];
}
