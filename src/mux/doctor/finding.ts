export interface Finding {
  readonly subject: string;
  /** A warning costs a feature; a fault keeps cockpit from its main job. */
  readonly verdict: 'ok' | 'warning' | 'fault';
  readonly detail: string;
  readonly remedy?: string;
}

export function ok(subject: string, detail: string): Finding {
  return { subject, verdict: 'ok', detail };
}

export function warning(subject: string, detail: string, remedy: string): Finding {
  return { subject, verdict: 'warning', detail, remedy };
}

export function fault(subject: string, detail: string, remedy: string): Finding {
  return { subject, verdict: 'fault', detail, remedy };
}
