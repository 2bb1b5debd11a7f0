// The program that runs in a model's own process. Nothing else loads onnxruntime-node.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { findPeer, scratch, type Answers } from './hosting.js'
import type { Calls, GraphInput } from './protocol.js'
import { valuesOf } from './values.js'

interface Session {
  inputMetadata?: (Pick<GraphInput, 'name'> & Partial<GraphInput>)[]
  run(feeds: object): Promise<Record<string, { data: ArrayLike<number | bigint> }>>
  endProfiling(): void
}

/** The little that is used of onnxruntime-node, whose own types are absent where it is not installed. */
interface Runtime {
  env: { logLevel: string; versions: { node: string } }
  Tensor: new (type: string, data: unknown, dims: number[]) => object
  InferenceSession: { create(file: string, options: object): Promise<Session> }
}

let runtime: Runtime
let session: Session
let feeds: object

const calls: Answers<Calls> = {
  async load({ file, device, profile: profiled }) {
    const found = findPeer('onnxruntime-node') as Runtime | undefined
    if (!found) return undefined
    runtime = found
    runtime.env.logLevel = 'error'
    session = await runtime.InferenceSession.create(file, {
      executionProviders: [device],
      ...(profiled && { enableProfiling: true, profileFilePrefix: join(scratch, 'profile') }),
    })
    const inputs = session.inputMetadata?.map(({ name, type = 'not a tensor', shape = [] }) => ({ name, type, shape }))
    return { version: runtime.env.versions.node, inputs }
  },

  prepare(inputs) {
    feeds = Object.fromEntries(
      inputs.map((input) => [input.name, new runtime.Tensor(input.type, valuesOf(input), input.dims)]),
    )
  },

  // `run` returns once the outputs are in main memory, so a device has finished by then.
  async pass() {
    const start = performance.now()
    await session.run(feeds)
    return performance.now() - start
  },

  async outputs() {
    return Object.fromEntries(Object.entries(await session.run(feeds)).map(([name, { data }]) => [name, data]))
  },

  profile() {
    session.endProfiling()
    const file = readdirSync(scratch).find((name) => name.startsWith('profile'))
    if (!file) throw new Error('ONNX Runtime wrote no profile, so the device that ran is not known.')
    const events = JSON.parse(readFileSync(join(scratch, file), 'utf8')) as {
      cat: string
      args?: { provider?: string; op_name: string }
    }[]
    const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] }
    return {
      nodes: events.flatMap(({ cat, args }) =>
        cat === 'Node' && args?.provider ? [{ provider: args.provider, operator: args.op_name }] : [],
      ),
      emulated: sharedObjects.some((library) => /swiftshader/i.test(library)),
    }
  },
}

export const { load, prepare, pass, outputs, profile } = calls
