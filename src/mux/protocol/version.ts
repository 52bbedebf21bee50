import manifest from '../../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** Raised only when a client and a server of different releases could misunderstand each other. */
export const PROTOCOL = 1;
