import { existsSync } from 'node:fs';

/** What the server's ssh runs with. A server outlives the login that started it, and that login's agent. */
export class SshEnvironment {
  /** The latest last. */
  private agents: string[] = [];

  constructor(private base: NodeJS.ProcessEnv) {
    this.noteAgent(base);
  }

  /** With the latest agent that is still there. */
  get current(): NodeJS.ProcessEnv {
    return {
      ...this.base,
      SSH_AUTH_SOCK: this.agents.findLast((agent) => existsSync(agent)) ?? this.base.SSH_AUTH_SOCK,
    };
  }

  adopt(env: NodeJS.ProcessEnv): void {
    this.base = env;
    this.noteAgent(env);
  }

  noteAgent({ SSH_AUTH_SOCK: agent }: NodeJS.ProcessEnv): void {
    if (agent)
      this.agents = [...this.agents.filter((other) => other !== agent), agent].filter((one) => existsSync(one));
  }
}
