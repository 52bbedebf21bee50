import type { Socket } from 'node:net';
import { Ajv, type ValidateFunction } from 'ajv';
import { CockpitError, usageError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { type CockpitApi, cockpitApi } from '../protocol/api/index.ts';
import type { Hello } from '../protocol/api/server.ts';
import type { Api, Handlers } from '../protocol/method.ts';
import { type Dispatch, Peer, unknownMethod } from '../protocol/peer.ts';
import type { Caller } from '../protocol/service.ts';

const api: Api = cockpitApi;
const ajv = new Ajv({ strict: false, meta: false, validateSchema: false });
const validators = new Map<string, ValidateFunction>();

/** Serves one client. Nothing reaches a handler that is malformed, or that a read-only client may not ask. */
export function serveClient(socket: Socket, handlers: Handlers<CockpitApi, Caller>, log: Log): void {
  let caller: { hello: Hello; signal: AbortSignal } | undefined;
  const dispatch: Dispatch = (name, params, outlet) => {
    const method = Object.hasOwn(api, name) ? api[name] : undefined;
    if (!method || 'event' in method !== (outlet !== undefined)) throw unknownMethod(name);
    check(name, method.params, params);
    if (name === 'hello') {
      caller ??= { hello: params as Hello, signal: peer.signal };
      caller.hello = tighten(caller.hello, params as Hello);
    }
    if (!caller) throw usageError('no-hello', 'a connection starts with hello');
    if (method.access === 'writes' && caller.hello.readOnly) {
      throw new CockpitError('read-only', 'this client is read-only');
    }
    return handlers[name as keyof CockpitApi](params as never, caller, outlet as never);
  };
  const peer = new Peer(socket, socket, { dispatch, onFault: (error) => log('a request failed', error) });
}

function check(name: string, schema: object, params: unknown): void {
  let validate = validators.get(name);
  if (!validate) {
    validate = ajv.compile(schema);
    validators.set(name, validate);
  }
  if (!validate(params)) throw usageError('bad-request', ajv.errorsText(validate.errors, { dataVar: name }));
}

/** Over SSH the far end says hello first and the client second. Either can restrict the connection; neither can free it. */
function tighten(first: Hello, later: Hello): Hello {
  return {
    ...later,
    readOnly: first.readOnly || later.readOnly,
    interactive: first.interactive && later.interactive,
    automatedBy: first.automatedBy ?? later.automatedBy,
    insidePane: first.insidePane ?? later.insidePane,
    author: first.author ?? later.author,
    pid: first.pid,
    env: first.env,
  };
}
