// Which class `AutoTokenizer` picks for a folder, in transformers 5.27.
import { readSettings, type ModelConfig } from './config.js'
import type { ModelFolder } from './folder.js'

/** The class that runs `tokenizer.json` as it is written. */
export const PLAIN_CLASS = 'TokenizersBackend'

/** By class, the values of `model_type` that stand for it. */
const MODEL_TYPES = {
  TokenizersBackend: `
    EvollaModel arctic aria beam bigbird_pegasus canary chatlm cohere_asr ernie4_5 ernie4_5_moe flex_olmo fuyu glm
    glm4 glm4_moe glm4_moe_lite glm4v glm4v_moe glm_image glmasr got_ocr2 gpt_bigcode gradium_phonon_tts granite
    granitemoe granitemoehybrid granitemoeshared h2ovl_chat hyperclovax hyperclovax_vlm internlm2 internlm3
    iquestcoder jamba kimi_k25 kimi_linear kosmos-2 llava llava_next mimo_v2_flash minicpm3 minicpm_ocr minicpmv
    minicpmv4_6 minicpmv4_7 minimax_m2 ministral ministral3 mistral mistral3 mistral_large4 mixtral modernbert
    modernbert-decoder molmo molmo2 nemo_speechlm nemotron nvfp4 nystromformer olmo2 olmo3 olmo_hybrid omniasr
    opencua openvla paddleocr_vl pegasus_x persimmon phi3 phi3_v phimoe pix2struct pixtral pocket_tts smolvlm
    stablelm step3_vl umt5 vipllava voxtral voxtral_realtime xlm-roberta-xl`,
  GPT2: `
    blip-2 codegen dbrx emu3 gpt2 gpt_neo gptj hyperclovax_vision_v2 instructblip instructblipvideo jais2 opt phi
    starcoder2`,
  Roberta: 'bart bridgetower clap data2vec-text ibert lilt longformer mega mra roberta roberta-prelayernorm',
  Bart: 'florence2',
  LED: 'led',
  Mvp: 'mvp',
  Qwen2: `
    audioflamingo3 colqwen2 cosmos3_omni dots3_note fun_asr_nano hunyuan_vl internvl lighton_ocr llava_onevision1_5
    moss_transcribe_diarize ovis2 qianfan_ocr qwen2 qwen2_5_omni qwen2_5_vl qwen2_audio qwen2_moe qwen2_vl qwen3
    qwen3_asr qwen3_moe qwen3_next qwen3_omni_moe qwen3_vl qwen3_vl_moe vibevoice`,
  Qwen3_5: `
    qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen3_5_text qwen4 qwen4_exp qwen4_moe qwen4_moe_text qwen4_text`,
  GPTNeoX: 'falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm',
  Cohere: 'aya_vision cohere cohere2',
  Llama: 'idefics idefics2',
  CodeLlama: 'code_llama',
  Gemma: `
    diffusion_gemma gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma shieldgemma2 t5gemma zaya`,
  T5: 'mt5 musicgen musicgen_melody switch_transformers t5',
  XLMRoberta: 'gte jina_embeddings_v3 metaclip_2 trocr xlm-roberta xmod',
  Bert: `
    align bark bert blip bros chinese_clip convbert distilbert electra ernie flava git grounding-dino layoutlm
    megatron-bert mm-grounding-dino nezha nomic_bert qdqbert realm retribert squeezebert tvp vilt visual_bert`,
  MobileBert: 'mobilebert',
  Lxmert: 'lxmert',
  MPNet: 'mpnet',
}

export const CLASS_OF_MODEL_TYPE: ReadonlyMap<string, string> = new Map(
  Object.entries(MODEL_TYPES).flatMap(([name, types]) =>
    types
      .trim()
      .split(/\s+/)
      .map((type) => [type, name]),
  ),
)

/** Their own class wins over the one that the folder names. */
const OVERRULING = /^(qwen2|qwen3_5(_moe(_text)?)?|qwen4_exp|hyperclovax_vision_v2)$/

/** A class, without `Tokenizer` or `TokenizerFast`. Undefined where the folder says nothing of one. */
export async function autoClassOf(
  folder: ModelFolder,
  { settings }: ModelConfig,
  isByteLevel: boolean,
): Promise<string | undefined> {
  const model = await readSettings(folder, 'config.json')
  const named = shortName(settings.tokenizer_class ?? model.tokenizer_class)
  const type = typeof model.model_type === 'string' ? model.model_type : ''
  const ofModel = CLASS_OF_MODEL_TYPE.get(type)
  if (named === undefined) return ofModel
  if (settings.auto_map) return named
  if (ofModel === PLAIN_CLASS || OVERRULING.test(type)) return ofModel
  return named === 'Llama' && isByteLevel ? PLAIN_CLASS : named
}

export function shortName(name: unknown): string | undefined {
  if (typeof name !== 'string') return undefined
  const short = name.replace(/Tokenizer(Fast)?$/, '')
  return short === 'PreTrained' || short === 'Bloom' ? PLAIN_CLASS : short
}
