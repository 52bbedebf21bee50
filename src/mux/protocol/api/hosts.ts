import type { Api } from '../method.ts';

export const hostsApi = {} as const satisfies Api;
