import { Type } from '@sinclair/typebox';
import type { ScreenDiff } from '../../screen/diff.ts';
import { MAX_SIDE, type Row } from '../../screen/screen.ts';
import { Nullable, SizeSchema } from './common.ts';

const Cells = Type.Integer({ minimum: 0, maximum: MAX_SIDE });

const RunSchema = Type.Unsafe({
  type: 'array',
  minItems: 5,
  items: [Type.String(), Cells, Type.Integer(), Type.Integer(), Type.Integer(), Type.String(), Type.Integer()],
});
const RowSchema = Type.Unsafe<Row>(Type.Array(RunSchema));

export const ScreenDiffSchema = Type.Unsafe<ScreenDiff>(
  Type.Object({
    size: Type.Optional(SizeSchema),
    scroll: Type.Optional(Cells),
    rows: Type.Array(Type.Tuple([Cells, RowSchema])),
    cursor: Nullable(Type.Object({ x: Cells, y: Cells, shape: Type.Integer({ minimum: 0, maximum: 6 }) })),
    modes: Type.Optional(Type.Record(Type.String(), Type.Union([Type.Boolean(), Type.Integer(), Type.String()]))),
    title: Type.Optional(Type.String()),
  }),
);

export const HistorySchema = Type.Object({ rows: Type.Array(RowSchema), wrapped: Type.Array(Type.Integer()) });

export const SignalSchema = Type.Union([
  Type.Object({ kind: Type.Literal('bell') }),
  Type.Object({ kind: Type.Literal('clipboard'), base64: Type.String({ pattern: '^[A-Za-z0-9+/=]*$' }) }),
]);

export const PaletteSchema = Type.Object({ foreground: Type.Integer(), background: Type.Integer() });
