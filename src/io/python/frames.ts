import type { LoaderFacts } from '../../core/entry.js'
import { sum } from '../../core/numbers.js'
import { isRecord } from '../../core/values.js'
import { hasDims } from '../arrays/tensor.js'
import { parseJson } from '../text/json-value.js'

/** What bridge.py writes first. Whatever comes before it is the noise of a wrapper script or of `sitecustomize`. */
const GREETING = Buffer.from('\0vitest-llm-data bridge\0')

export type Frame =
  | { kind: 'loader'; facts: LoaderFacts }
  | { kind: 'item'; value: unknown }
  /** For each batch: the wait in milliseconds, its tokens, and those that are not padding or else null. */
  | { kind: 'timings'; timings: number[] }
  /** A batch was read on the way to a checkpoint. */
  | { kind: 'passed' }
  /** The loader's `state_dict()`, pickled, in base64; or what an inspection found, as JSON. */
  | { kind: 'state'; state: string }
  | { kind: 'refusal'; of: string; detail: string }
  | { kind: 'error'; type: string; traceback: string }
  | { kind: 'end' }

interface TensorHeader {
  path: (string | number)[]
  dtype: string
  /** Null for bytes, and for a list. */
  shape: number[] | null
  bytes: number
}

/** Any other dtype, such as `bfloat16`, is sent as `float32` under its own name. */
const ARRAYS: Record<string, new (buffer: ArrayBuffer) => ArrayLike<number | bigint>> = {
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float64: Float64Array,
  list: Int32Array,
}

/** The frames of bridge.py. They simply stop where the stream does, also in the middle of one. */
export async function* readFrames(stream: AsyncIterable<Buffer>): AsyncIterable<Frame> {
  let pieces: Buffer[] = []
  let [have, need] = [0, GREETING.length]
  let greeted = false
  for await (const piece of stream) {
    pieces.push(piece)
    if ((have += piece.length) < need) continue
    let bytes = pieces.length === 1 ? piece : Buffer.concat(pieces)
    if (!greeted) {
      const at = bytes.indexOf(GREETING)
      greeted = at !== -1
      bytes = bytes.subarray(greeted ? at + GREETING.length : -GREETING.length)
    }
    for (need = 16; greeted && bytes.length >= 16; need = 16) {
      const body = 16 + Number(bytes.readBigUInt64LE(0))
      need = body + Number(bytes.readBigUInt64LE(8))
      if (bytes.length < need) break
      yield toFrame(bytes.toString('utf8', 16, body), bytes.subarray(body, need))
      bytes = bytes.subarray(need)
    }
    pieces = [bytes]
    have = bytes.length
  }
}

function toFrame(header: string, body: Buffer): Frame {
  const { tensors = [], ...frame } = parseJson(header) as { tensors?: TensorHeader[] }
  let offset = 0
  for (const { path, dtype, shape, bytes } of tensors) {
    // A copy, which is aligned, and does not keep the rest of the frame alive.
    const { buffer } = new Uint8Array(body.subarray(offset, (offset += bytes)))
    const data = new (ARRAYS[dtype] ?? Float32Array)(buffer)
    const steps = ['value', ...path]
    const holder = steps.slice(0, -1).reduce((outer, step) => outer[step] as never, frame as Record<string, unknown>)
    holder[steps.at(-1)!] = dtype === 'list' ? Array.from(data) : shape ? { data, dims: shape, type: dtype } : data
  }
  return frame as Frame
}

/** A call as bridge.py reads it. Each `{ data, dims, type }` in `value` crosses as a tensor. */
export function callFrame(name: string, value: object): Uint8Array[] {
  const tensors: TensorHeader[] = []
  const parts: Uint8Array[] = []
  function encode(each: unknown, path: TensorHeader['path']): unknown {
    if (hasDims(each)) {
      const dtype = String(each.type)
      const Typed = (ARRAYS[dtype] ?? Float32Array) as unknown as Float32ArrayConstructor
      const convert = (dtype.endsWith('int64') ? BigInt : Number) as typeof Number
      const data = each.data instanceof Typed ? each.data : Typed.from(each.data as number[], convert)
      // A copy, because a loader may fill its buffer again.
      parts.push(new Uint8Array(data.slice().buffer))
      tensors.push({ path, dtype, shape: each.dims.map(Number), bytes: data.byteLength })
      return null
    }
    if (Array.isArray(each)) return each.map((item, i) => encode(item, [...path, i]))
    if (!isRecord(each)) return typeof each === 'bigint' ? Number(each) : each
    return Object.fromEntries(Object.entries(each).map(([key, item]) => [key, encode(item, [...path, key])]))
  }
  const header = Buffer.from(JSON.stringify({ name, value: encode(value, []), tensors }))
  const sizes = BigUint64Array.from([header.length, sum(parts, ({ length }) => length)], BigInt)
  return [new Uint8Array(sizes.buffer), header, ...parts]
}
