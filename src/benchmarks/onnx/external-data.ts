import { Message } from '../../tokenizers/files/protobuf.js'

/** By onnx.proto: the fields through which each kind of message can lead to a tensor. */
const FIELDS = {
  model: { 7: 'graph', 25: 'function' },
  function: { 7: 'node' },
  graph: { 1: 'node', 5: 'tensor', 15: 'sparse' },
  node: { 5: 'attribute' },
  attribute: { 5: 'tensor', 6: 'graph', 10: 'tensor', 11: 'graph', 22: 'sparse', 23: 'sparse' },
  sparse: { 1: 'tensor', 2: 'tensor' },
  tensor: { 13: 'entry' },
} as const

/** The files in which a model keeps its weights, relative to its folder. They can have any name. */
export function externalFiles(model: Buffer): string[] {
  const files = new Set<string>()
  function visit(kind: keyof typeof FIELDS | 'entry', bytes: Buffer): void {
    const message = new Message(bytes)
    if (kind !== 'entry') {
      for (const [field, inner] of Object.entries(FIELDS[kind]))
        for (const each of message.repeated(Number(field))) visit(inner, each)
    } else if (message.bytes(1)?.toString() === 'location') files.add(message.bytes(2)?.toString() ?? '')
  }
  visit('model', model)
  return [...files]
}
