export type Device = 'cpu' | 'cuda' | 'webgpu'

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
  /** Of its first input, as the profile names it. */
  type?: string
}

export interface Calls {
  /** Gives undefined if onnxruntime-node is not installed. */
  load(request: {
    file: string
    device: Device
    profile: boolean
    /** Where the runtime allows it. `outputs` cannot be called then. */
    keepsOutputs?: boolean
  }): { version: string; inputs?: GraphInput[] } | undefined
  prepare(inputs: PlannedInput[]): void
  /** One forward pass on the prepared inputs. Gives its milliseconds. */
  pass(request: null): number
  /** The process's peak memory since `prepare`, and the time that a copy of the last outputs takes by itself. */
  costs(request: null): { peakBytes?: number; copyMs?: number }
  /** One more pass, which gives its outputs. */
  outputs(request: null): Record<string, ArrayLike<number | bigint>>
  /** Ends the profile, and gives what ran until now. */
  profile(request: null): { nodes: RanNode[]; emulated: boolean }
}
