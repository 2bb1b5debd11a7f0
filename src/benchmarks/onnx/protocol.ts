export type Device = 'cpu' | 'cuda' | 'webgpu'

export interface Size {
  batchSize: number
  sequenceLength: number
}

/** An input of the graph. An axis is its fixed length, or the name of a free one. */
export interface GraphInput {
  name: string
  type: string
  shape: (number | string)[]
}

/** An input tensor in few words, so that none has to cross between the processes. */
export interface PlannedInput {
  name: string
  type: string
  dims: number[]
  values: { constant: number } | { idsBelow: number } | 'positions'
}

export interface RanNode {
  provider: string
  operator: string
}

export interface Calls {
  /** Gives undefined if onnxruntime-node is not installed. */
  load(request: {
    file: string
    device: Device
    profile: boolean
  }): { version: string; inputs?: GraphInput[] } | undefined
  prepare(inputs: PlannedInput[]): void
  /** One forward pass on the prepared inputs. Gives its milliseconds. */
  pass(request: null): number
  /** One more, which gives its outputs. */
  outputs(request: null): Record<string, ArrayLike<number | bigint>>
  /** Ends the profile, and gives what ran until now. */
  profile(request: null): { nodes: RanNode[]; emulated: boolean }
}

export type Request<K extends keyof Of, Of = Calls> = Of[K] extends (request: infer R) => unknown ? R : never
export type Answer<K extends keyof Of, Of = Calls> = Of[K] extends (request: never) => infer A ? A : never
