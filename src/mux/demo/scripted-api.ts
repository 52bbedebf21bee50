import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Listeners } from '../base/listeners.ts';
import { type Block, type HttpError, newId, type Script, type Step } from './blocks.ts';
import { type MessagesRequest, ReplyPicker } from './choose.ts';
import { SCRIPTS } from './scripts.ts';

/** One request for a reply, and the reply that it gets. */
export interface Exchange {
  readonly request: MessagesRequest;
  readonly reply: Step;
  /** Resolves when the response is over, to whether the client stayed for all of it. */
  readonly completed: Promise<boolean>;
}

export interface ScriptedApi {
  readonly url: string;
  /** By keyword. Set one to add it. */
  readonly scripts: Map<string, Script>;
  /** Returns a function that stops listening. */
  onExchange(listener: (exchange: Exchange) => void): () => void;
  close(): Promise<void>;
}

const ERRORS = {
  400: { type: 'invalid_request_error', message: 'Scripted bad request' },
  401: { type: 'authentication_error', message: 'invalid x-api-key' },
  404: { type: 'not_found_error', message: 'Not found' },
  429: { type: 'rate_limit_error', message: 'Usage limit reached' },
  500: { type: 'api_error', message: 'Internal server error' },
  529: { type: 'overloaded_error', message: 'Overloaded' },
};
const INPUT_TOKENS = 1200;
/** As from the real API, a stream ends a little after its last block, by when a dialog may be open. */
const BLOCK_GAP_MS = 20;
const THINKING_MS = 300;

/** Enough of the Messages API to drive the real Claude Code, on loopback. `fallback` answers a prompt with no keyword. */
export async function startScriptedApi(cwd: string, fallback = 'Done.'): Promise<ScriptedApi> {
  const scripts = new Map(Object.entries(SCRIPTS));
  const director = new ReplyPicker(scripts, cwd, fallback);
  const exchanges = new Listeners<[Exchange]>();
  const server = createServer((request, response) => {
    const choose = (body: MessagesRequest): Step => {
      const reply = director.choose(body);
      exchanges.emit({ request: body, reply, completed: once(response, 'close').then(() => response.writableEnded) });
      return reply;
    };
    serve(choose, request, response).catch(() => (response.headersSent ? response.destroy() : fail(response, 400)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    scripts,
    onExchange: exchanges.add,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function serve(
  choose: (body: MessagesRequest) => Step,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const path = request.url?.split('?')[0];
  if (path === '/v1/messages/count_tokens') return respond(response, 200, { input_tokens: INPUT_TOKENS });
  if (path !== '/v1/messages') return fail(response, 404);
  const body = (await json(request)) as MessagesRequest;
  const step = choose(body);
  if (typeof step === 'number') return fail(response, step);

  const stop_reason = step.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn';
  const usage = {
    input_tokens: INPUT_TOKENS,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    output_tokens: 1,
  };
  const message = {
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model: body.model,
    stop_sequence: null,
    usage,
  };
  if (!body.stream) {
    return respond(response, 200, { ...message, stop_reason, content: step.filter(({ type }) => type !== 'cut') });
  }

  response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': newId('req') });
  const send = (type: string, data: object): void => {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  };
  send('message_start', { message: { ...message, content: [], stop_reason: null } });
  for (const [index, block] of step.entries()) {
    if (block.type === 'cut') {
      send('error', { error: ERRORS[500] });
      return void response.end();
    }
    send('content_block_start', { index, content_block: opening(block) });
    for await (const delta of deltasOf(block)) {
      if (response.destroyed) return;
      send('content_block_delta', { index, delta });
    }
    send('content_block_stop', { index });
    await sleep(BLOCK_GAP_MS);
  }
  send('message_delta', { delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 42 } });
  send('message_stop', {});
  response.end();
}

function opening(block: Block): object {
  if (block.type === 'text') return { type: 'text', text: '' };
  return block.type === 'thinking' ? { type: 'thinking', thinking: '', signature: '' } : { ...block, input: {} };
}

async function* deltasOf(block: Block): AsyncGenerator<object> {
  if (block.type === 'text') {
    for (const [piece] of block.text.matchAll(/.{1,14}/gsu)) {
      yield { type: 'text_delta', text: piece };
      await sleep(block.paceMs);
    }
  } else if (block.type === 'thinking') {
    yield { type: 'thinking_delta', thinking: block.thinking };
    await sleep(THINKING_MS);
    yield { type: 'signature_delta', signature: btoa('scripted') };
  } else if (block.type === 'tool_use') {
    yield { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
  }
}

function fail(response: ServerResponse, status: HttpError): void {
  respond(response, status, { type: 'error', error: ERRORS[status] });
}

function respond(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json', 'request-id': newId('req') });
  response.end(JSON.stringify(body));
}
