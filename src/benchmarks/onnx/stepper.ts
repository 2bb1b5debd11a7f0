import type { Answer, Request } from '../../core/calls.js'
import { InputError } from '../../core/errors.js'
import { OutOfMemory, showSize, tooLongFix, type ModelParts, type Size, type Stepper, type Work } from '../model.js'
import { planInputs, type Signature } from './inputs.js'
import { ModelProcess, RuntimeFailure } from './process.js'
import type { Calls, Device } from './protocol.js'

export interface OnnxParts extends ModelParts, Signature {
  name: string
  device: Device
  file: string
  precision: string
}

export class OnnxStepper implements Stepper {
  private readonly host: ModelProcess
  private size: Size | undefined

  constructor(
    private readonly model: OnnxParts,
    signal: AbortSignal | undefined,
  ) {
    this.host = new ModelProcess(signal)
  }

  async prepare(size: Size): Promise<Work> {
    const { file, device, precision } = this.model
    const isLoaded = this.size !== undefined
    this.size = size
    if (!isLoaded) await this.ask('load', { file, device, profile: false, keepsOutputs: true })
    await this.ask('prepare', planInputs(this.model, size))
    return { device, precision, notes: device === 'webgpu' ? ['The outputs stay on the device.'] : [] }
  }

  async steps(): Promise<number[]> {
    return [await this.ask('pass', null)]
  }

  costs(): Promise<Answer<'costs', Calls>> {
    return this.ask('costs', null)
  }

  stop(): Promise<void> {
    return this.host.stop()
  }

  private async ask<K extends keyof Calls>(name: K, request: Request<K, Calls>): Promise<Answer<K, Calls>> {
    try {
      return await this.host.ask(name, request)
    } catch (error) {
      if (!(error instanceof RuntimeFailure)) throw error
      const [{ model }, size] = [this, this.size!]
      const Failure = error.outOfMemory ? OutOfMemory : InputError
      throw new Failure(`The forward pass failed on ${model.device} at ${showSize(size)} tokens.`, {
        location: { file: model.name },
        evidence: error.message,
        fix:
          tooLongFix(model, size) ??
          'Check that the model has that many positions, and was exported with dynamic batch and sequence axes.',
      })
    }
  }
}
