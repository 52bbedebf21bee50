import type { Api } from '../method.ts';

export const tmuxApi = {} as const satisfies Api;
