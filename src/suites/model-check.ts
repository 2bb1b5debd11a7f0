// The check that a preset gains from a PyTorch model beside its loader.
import type { Model } from '../benchmarks/model.js'
import { isPythonModel, pythonModel, type PythonModel } from '../benchmarks/pytorch/model.js'
import { toTrainSoundlyOn, type TrainingOptions } from '../checks/training/check.js'
import { UsageError } from '../core/errors.js'
import { rule } from '../core/options.js'
import { isTarget } from '../io/python/target.js'
import { invoke } from '../run/check.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'
import type { SuiteCheck } from './suite.js'

export interface ModelChecks {
  model: TrainingOptions
}

export interface ModelOptions {
  /** From `pythonModel`, or a target for it. It is probed on the loader's first batches. */
  model?: PythonModel | string
}

export const MODEL_RULE = rule(
  "a model from pythonModel(), or a target such as 'train/model.py:make_model'",
  (value) => isPythonModel(value) || isTarget(value),
)

interface Parts {
  model: ModelOptions['model'] | (() => Promise<Model>)
  /** With all their fields. Undefined without a loader. */
  batches: (() => Promise<unknown>) | undefined
  tokenizer?: () => Promise<Tokenizer>
  /** Over the matcher's defaults. */
  defaults?: TrainingOptions
}

export function modelCheck({ model, batches, tokenizer, defaults }: Parts): SuiteCheck<TrainingOptions> {
  return {
    title: 'the model reads the batches rightly',
    lacks: (!batches && 'the option loader') || (model === undefined && 'a PyTorch model as the option model'),
    async calls(tuning) {
      const given = await batches!()
      const loaded =
        typeof model === 'string' ? await pythonModel(model) : typeof model === 'function' ? await model() : model
      return invoke(toTrainSoundlyOn, loaded, given as object, {
        tokenizer: await tokenizer?.(),
        ...defaults,
        ...tuning,
      })
    },
  }
}

export function refuseModelAlone(preset: string, { model, loader }: ModelOptions & { loader?: unknown }): void {
  if (model !== undefined && loader === undefined) throw new UsageError(`${preset}: a model needs the option loader.`)
}
