import { paddingMask, type Batch } from '../../batches/batch.js'
import { traitsOf, wholeBatchesOf } from '../../batches/batches.js'
import { withDecoder } from '../../batches/decoder.js'
import { torchParts } from '../../benchmarks/pytorch/model.js'
import type { Calls, Held } from '../../benchmarks/pytorch/protocol.js'
import { InputError, UsageError } from '../../core/errors.js'
import { takeFirst } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { finding } from '../../core/report.js'
import type { PythonCalls } from '../../io/python/calls.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { batchesRead, foldBatches } from '../common/batches.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from '../common/options.js'
import { viewTokens } from '../views/view-tokens.js'
import { examine, PROBES, type Probe } from './examine.js'
import { NO_LOSS } from './faults.js'
import { kindOfLayout, layoutOf } from './layout.js'

export interface TrainingOptions extends SpecialIdOptions {
  /** How many batches to probe. Of the next 50, the first of each other kind is probed too. Default: 3. */
  batches?: number
  /** Each EOS ends a document that the next must not see, also where no field of the batch says so. */
  eosEndsDocument?: boolean
  /** `false` for a loss that is no cross-entropy of the labels, such as that of distillation. */
  loss?: boolean
}

const LOOKED_AHEAD = 50

const TRIED: Record<Probe, string> = {
  rows: 'other rows',
  documents: 'packed documents',
  future: 'later tokens',
  padding: 'padding',
  loss: 'the loss',
}
const UNTRIED: Partial<Record<Probe, string>> = {
  documents: 'No row states several documents, so no leak between them was looked for.',
  padding: 'No row has padding, so that was not tried.',
}

class Probed {
  batches = 0
  rows = 0
  noise = 0
  lacksLoss = false
  held: Held | undefined
  hasEnded = false
  readonly kinds = new Set<string>()
  readonly probes = new Set<Probe>()
  readonly faulty = new Set<string>()
}

export const toTrainSoundlyOn: Check<[batches: object], TrainingOptions> = {
  name: 'toTrainSoundlyOn',
  subject: 'model',
  parameters: { batches: is.checkedLater },
  options: { batches: is.countOrAll, eosEndsDocument: is.boolean, loss: is.boolean, ...SPECIAL_ID_RULES },
  plan(call, given) {
    const { name, options, context } = call
    const { batches = 3, eosEndsDocument = false, loss = true } = options
    const model = torchParts(name, call.subject)
    const { description } = model
    const whole = wholeBatchesOf(name, given)
    const feed = { ...whole, read: (inner: typeof context) => takeFirst(whole, batches + LOOKED_AHEAD, inner) }
    const bosId = (optionalTokenizer(name, options) ?? traitsOf(feed).tokenizer)?.special.bos
    const known = { ...specialIds(name, feed, options), bosId, eosEndsDocument, placeholders: description.placeholders }
    if (eosEndsDocument && known.eosId === undefined)
      throw new UsageError(`${name}: eosEndsDocument needs { eosId }, or a { tokenizer } that names EOS.`)
    const withHalves = (batch: Batch): Batch =>
      description.hasEncoder && !batch.decoder
        ? withDecoder(batch, paddingMask(batch), { ...batch, decoder: batch })
        : batch
    let calls: PythonCalls<Calls> | undefined

    return foldBatches({
      feed,
      viewer: () => viewTokens(call, feed),
      start() {
        // It loads while the loader starts.
        calls ??= model.start(context.signal, () => undefined)
        return new Probed()
      },
      async add(seen, batch, { flag, pointAt }) {
        if (seen.hasEnded) return
        const layout = layoutOf(withHalves(batch), known)
        const kind = kindOfLayout(layout)
        if (!layout.outputRows.some(({ length }) => length > 1) || (seen.batches >= batches && seen.kinds.has(kind)))
          return
        const counted: typeof flag = (fault, describe, place) => {
          if (!fault.severity)
            seen.faulty.add(formatLocation({ ...place, line: undefined, fileRow: undefined, position: undefined }))
          flag(fault, describe, place)
        }
        const found = await examine(calls!, description, layout, { flag: counted, pointAt }, loss)
        seen.kinds.add(kind)
        seen.batches++
        seen.rows += layout.rows.length
        seen.noise = Math.max(seen.noise, found.noise)
        seen.lacksLoss ||= found.lacksLoss === true
        seen.held ??= found.held
        seen.hasEnded = !found.held
        for (const probe of found.probes) seen.probes.add(probe)
        for (const note of found.notes) context.notes.add(note)
      },
      finish({ batches: probed, rows, noise, lacksLoss, held, probes, faulty }, all) {
        if (probed === 0)
          throw new InputError(`There is nothing to check: no row from ${feed.description} has two real tokens.`)
        const tried = PROBES.filter((probe) => probes.has(probe))
        const [device, precision] = [held?.device ?? model.device, held?.precision ?? null]
        const unjudged = finding('loss-mismatch', {
          summary: 'the loss could not be judged',
          severity: 'warning',
          ...NO_LOSS,
        })
        return {
          checked: rows,
          read: `${batchesRead(rows, probed, feed)}${all.batches > probed ? `, chosen from ${figure(all.batches)}` : ''}; ${model.name} on ${device}${precision ? `, in ${precision}` : ''} (${model.runtime})`,
          expected:
            'outputs that only the earlier tokens of their own document move, and the cross-entropy of the labels as the loss',
          measured: `${figure(faulty.size)} of ${plural(rows, 'row')} misread (tried: ${tried.map((probe) => TRIED[probe]).join(', ')})`,
          metrics: { rows, faultyRows: faulty.size, batches: probed, probes: tried, noise, device, precision },
          findings: [...all.faults.findings(), ...(lacksLoss ? [unjudged] : [])],
          notes: [
            ...(noise > 0
              ? [`Two runs of one batch differ by up to ${percent(noise)} of a position's greatest output.`]
              : []),
            ...(faulty.size > 0 ? [] : PROBES.flatMap((probe) => (probes.has(probe) ? [] : (UNTRIED[probe] ?? [])))),
          ],
        }
      },
      close: async () => calls?.stop(),
    })
  },
}
