import { resolve } from 'node:path'
import { SWIFTSHADER } from './paths.ts'

export const DECODER = 'test/fixtures/decoder'

/** A model's process inherits these, and then finds onnxruntime-node, and no Vulkan driver but the one in software. */
export const ONNX_ENV = { NODE_PATH: resolve('test/peers/node_modules'), VK_DRIVER_FILES: SWIFTSHADER }

// Enough of onnx.proto to write small graphs. A message is a list of [field, value].
function varint(value) {
  const bytes: number[] = []
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) + 128)
  return Buffer.from([...bytes, value])
}

function message(fields) {
  return Buffer.concat(
    fields.flatMap(([field, value]) => {
      if (typeof value === 'number') return [varint(field * 8), varint(value)]
      const bytes = Array.isArray(value) ? message(value) : Buffer.from(value)
      return [varint(field * 8 + 2), varint(bytes.length), bytes]
    }),
  )
}

const TYPES = { float32: 1, int32: 6, int64: 7, string: 8, bool: 9, float16: 10, float64: 11 }

function valueInfo([name, [type, ...axes]]: [string, unknown[]], shaped = true) {
  const shape = axes.map((axis) => [1, [[typeof axis === 'number' ? 1 : 2, axis]]])
  return [
    [1, name],
    [2, [[1, [[1, TYPES[type as string]], ...(shaped ? [[2, shape]] : [])]]]],
  ]
}

/** `inputs` are `name: [type, ...axes]`, `nodes` `[operator, inputs, output]`, and `weights` `name: [type, dims, bytes or file]`. */
export function graph({ inputs, outputs, nodes, weights = {} }) {
  const tensor = ([name, [type, dims, data]]) => [
    ...dims.map((length) => [1, length]),
    [2, TYPES[type]],
    [8, name],
    ...(typeof data === 'string'
      ? [
          [
            13,
            [
              [1, 'location'],
              [2, data],
            ],
          ],
          [14, 1],
        ]
      : [[9, Buffer.from(data.buffer)]]),
  ]
  const body = [
    ...nodes.map(([operator, from, to]) => [1, [...from.map((name) => [1, name]), [2, to], [4, operator]]]),
    [2, 'test'],
    ...Object.entries<never>(weights).map((weight) => [5, tensor(weight)]),
    ...Object.entries<unknown[]>(inputs).map((input) => [11, valueInfo(input)]),
    ...Object.entries(outputs).map(([name, type]) => [12, valueInfo([name, [type]], false)]),
  ]
  return message([
    [1, 8],
    [8, [[2, 17]]],
    [7, body],
  ])
}

export const IDS = ['int64', 'batch', 'sequence']

/** A model that gives back each input, as `<name>.seen`. */
export function echo(inputs) {
  return graph({
    inputs,
    outputs: Object.fromEntries(Object.entries<unknown[]>(inputs).map(([name, [type]]) => [`${name}.seen`, type])),
    nodes: Object.keys(inputs).map((name) => ['Identity', [name], `${name}.seen`]),
  })
}

/** A model that asks for (batch × sequence) to the fourth bytes, times 4: little for 8 tokens, and a petabyte for 4,096. */
export const GREEDY = graph({
  inputs: { input_ids: IDS },
  outputs: { sum: 'float32' },
  nodes: [
    ['Size', ['input_ids'], 'tokens'],
    ['Mul', ['tokens', 'ones'], 'shape'],
    ['Expand', ['one', 'shape'], 'huge'],
    ['ReduceSum', ['huge'], 'sum'],
  ],
  weights: { ones: ['int64', [4], new BigInt64Array(4).fill(1n)], one: ['float32', [1], new Float32Array([1])] },
})
