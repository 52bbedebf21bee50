import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import t from 'tap';
import { CockpitError, usageError } from '../../src/mux/base/errors.ts';
import { encodeFrame, FrameDecoder, MAX_FRAME_BYTES } from '../../src/mux/protocol/frames.ts';
import { aborted } from '../../src/mux/protocol/method.ts';
import { Peer } from '../../src/mux/protocol/peer.ts';
import { until } from '../support/wait.ts';

const seeded = { seed: 20, numRuns: 300 };

function pair(dispatch) {
  const [up, down] = [new PassThrough(), new PassThrough()];
  return { up, down, client: new Peer(down, up), server: new Peer(up, down, { dispatch }) };
}

t.test('frames decode alike however they are cut', async (t) => {
  const messages = fc.array(fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer(), fc.boolean())));
  fc.assert(
    fc.property(messages, fc.integer({ min: 1, max: 40 }), (sent, step) => {
      const bytes = Buffer.concat(sent.map(encodeFrame));
      const heard = [];
      const decoder = new FrameDecoder((message) => heard.push(message));
      for (let at = 0; at < bytes.length; at += step) decoder.push(bytes.subarray(at, at + step));
      return JSON.stringify(heard) === JSON.stringify(sent);
    }),
    seeded,
  );
  t.pass('300 cuttings');
});

t.test('any bytes in a frame decode or are refused with a cause', async (t) => {
  let refused = 0;
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 60 }), (body) => {
      try {
        new FrameDecoder(() => {}).push(Buffer.concat([Buffer.of(0, 0, 0, body.length), body]));
        return true;
      } catch (error) {
        refused++;
        return error instanceof CockpitError;
      }
    }),
    { ...seeded, numRuns: 3000 },
  );
  t.ok(refused > 0);
});

t.test('a small frame cannot claim a huge value or a deep one', async (t) => {
  const framed = (body) => Buffer.concat([Buffer.from(body.length.toString(16).padStart(8, '0'), 'hex'), body]);
  for (const body of [Buffer.of(0xdd, 0x7f, 0xff, 0xff, 0xff), Buffer.alloc(200_000, 0x91)]) {
    t.throws(() => new FrameDecoder(() => {}).push(framed(body)), { code: 'malformed-frame' });
  }
});

t.test('an oversized frame is refused from its header alone, and is never sent', async (t) => {
  t.throws(() => new FrameDecoder(() => {}).push(Buffer.of(0x7f, 0, 0, 0)), { code: 'frame-too-large' });
  const { client } = pair(() => 'fine');
  await t.rejects(client.call('big', 'x'.repeat(MAX_FRAME_BYTES)), { code: 'frame-too-large', exitCode: 2 });
  t.equal(await client.call('small', {}), 'fine');
});

t.test('a failure arrives with its code, cause and exit code', async (t) => {
  const { client } = pair(() => {
    throw usageError('no-folder', 'there is no folder /x');
  });
  await t.rejects(client.call('any', {}), { code: 'no-folder', message: 'there is no folder /x', exitCode: 2 });
});

t.test('a lost connection fails what is pending and ends the streams it served', async (t) => {
  let outlet;
  const { client, server } = pair((_, __, given) => {
    outlet = given;
    return aborted(given.signal);
  });
  const { done } = client.subscribe('watch', {}, () => {});
  await until(() => outlet);
  server.close();
  await t.rejects(done, { code: 'disconnected' });
  t.ok(outlet.signal.aborted);
  await t.rejects(client.call('later', {}), { code: 'disconnected' });
});

t.test('a stream is held back while its reader is not reading', async (t) => {
  let sent = 0;
  let outlet;
  const { client, down } = pair(async (_, __, given) => {
    for (outlet = given; sent < 500; sent++) {
      await outlet.ready();
      outlet.emit('x'.repeat(1000));
    }
  });
  down.pause();
  let heard = 0;
  const { done } = client.subscribe('flood', {}, () => heard++);
  await until(() => outlet && !outlet.isReady);
  t.ok(sent < 12, `${sent} events are on their way`);
  down.resume();
  await done;
  t.equal(heard, 500);
});
