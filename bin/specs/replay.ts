import { DIGEST } from './spec.ts';

export const checkSpec = {
  name: 'replay check',
  describe: 'Validate transcripts and stream-json logs',
  positionals: { path: { describe: 'Files, folders, or - for standard input', required: true, many: true } },
  options: {
    strict: { describe: 'Fail on warnings too', type: 'boolean' },
    format: {
      describe: 'The form of the report (default: pretty)',
      choices: ['pretty', 'json', 'tap', 'junit', 'github'],
    },
  },
  examples: [
    ['cockpit replay check ~/.claude/projects', 'Check every transcript on this machine'],
    ['cockpit replay check logs --strict --format junit', 'Fail a CI job on any drift'],
  ],
} as const;

export const showSpec = {
  name: 'replay show',
  describe: 'Print the clean chat of a transcript, or the timeline of a stream-json log',
  positionals: { file: { describe: 'A file, or - for standard input', required: true } },
  options: {
    json: { describe: 'Print one item a line, as JSON', type: 'boolean' },
    raw: { describe: 'Print every record as it is in the file', type: 'boolean' },
    markdown: { describe: 'Print a Markdown document', type: 'boolean' },
    digest: DIGEST,
    expand: { describe: 'Unfold every call and all thinking', type: 'boolean' },
    width: { describe: "Columns of text (default: the terminal's, or 100 in a pipe or a golden file)", type: 'number' },
    expect: { describe: 'Compare with this golden file, and fail with the difference' },
    update: { describe: 'Write the golden file of --expect', type: 'boolean' },
  },
  examples: [
    ['cockpit replay show session.jsonl', 'Read a chat'],
    ['cockpit replay show run.jsonl --expect run.txt', 'Fail if the timeline has changed'],
  ],
} as const;

export const playSpec = {
  name: 'replay play',
  describe: 'Play a transcript or log at its recorded pace; pause, step, seek and search',
  positionals: { file: { describe: 'A transcript or stream-json log', required: true } },
  options: {
    speed: { describe: 'Times the recorded pace (default: 1)', type: 'number' },
    'max-pause': { describe: 'Cut longer pauses to this many seconds (default: 2)', type: 'number' },
    paused: { describe: 'Start paused', type: 'boolean' },
  },
  examples: [['cockpit replay play session.jsonl --speed 4', 'Watch a session at four times its pace']],
} as const;
