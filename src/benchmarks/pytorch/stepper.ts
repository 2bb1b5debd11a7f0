import type { Batch } from '../../batches/batch.js'
import type { PythonCalls } from '../../io/python/calls.js'
import { showSize, tooLongFix, type Mode, type ModelParts, type Size, type Stepper, type Work } from '../model.js'
import type { Calls } from './protocol.js'
import { sendBatch } from './send-batch.js'

const OWN_BATCHES =
  'It was given made-up input_ids, attention_mask and labels. If it needs other fields, return a dict with model and batch, a function of (rows, length) that makes them. A trainer of pairs needs even batchSizes, and the model that many positions.'

export class TorchStepper implements Stepper {
  private readonly calls: PythonCalls<Calls>
  private when = ''
  private fix: string | undefined

  constructor(
    private readonly model: ModelParts,
    start: (signal: AbortSignal | undefined, fix: () => string | undefined) => PythonCalls<Calls>,
    private readonly mode: Mode,
    signal: AbortSignal | undefined,
  ) {
    this.calls = start(signal, () => this.fix)
  }

  async prepare(size: Size, batch?: Batch): Promise<Work> {
    await this.calls.described
    this.when = `on ${this.model.device} at ${showSize(size)} tokens`
    this.fix = tooLongFix(this.model, size) ?? (batch ? undefined : OWN_BATCHES)
    const trains = this.mode === 'train'
    const input = batch ? { batch: sendBatch(batch) } : { size: [size.batchSize, size.sequenceLength] }
    const { device, precision, weights, hasLoss, optimizer } = await this.calls.ask(
      'prepare',
      { trains, ...input },
      this.when,
    )
    const loss = hasLoss ? 'the loss' : 'a cross-entropy of the logits, since the module gives no loss'
    const step = optimizer
      ? `A step is the forward pass, ${loss}, the backward pass and ${optimizer}.`
      : 'The step is your own.'
    return {
      device,
      precision,
      notes: [
        ...(trains ? [step] : []),
        ...(weights === precision ? [] : [`The weights are ${weights}.`]),
        ...(batch
          ? [`The model was timed on batch ${batch.location.batch ?? 0} of the loader, which is of the usual size.`]
          : []),
      ],
    }
  }

  steps(most: number): Promise<number[]> {
    return this.calls.ask('steps', { most }, this.when)
  }

  async costs(): Promise<{ peakBytes?: number }> {
    return { peakBytes: (await this.calls.ask('peak', {}, this.when)) ?? undefined }
  }

  stop(): Promise<void> {
    return this.calls.stop()
  }
}
