//! Checks of each model at its own task, with no fallback to hide a fault.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};
use tenax_agent::{Case, judge};
use tenax_config::Installation;
use tenax_core::duration;
use tenax_core::file::Document;
use tenax_core::goal::{self, Criteria};
use tenax_core::text::headline;
use tenax_core::tool::{Schema, ToolCall, ToolSpec};
use tenax_core::transcript::Message;
use tenax_llm::{Meter, Model, ModelConfig, Request, Transcriber};
use tokio::time::timeout;

use super::Finding;
use crate::first_run::{self, TEST_TIMEOUT};
use crate::models::{connect_section, main_model};
use crate::wiring;

const TOOL: &str = "ping";

/// A model, or what is wrong with its section of the config.
type Connected = Result<Arc<dyn Model>, String>;

pub async fn check(installation: &Installation) -> Vec<Finding> {
    let Installation { home, config, variables } = installation;
    let Some(main) = main_model(config, variables).await else {
        return vec![Finding::fault("model", first_run::what_to_set(home))];
    };
    let connect = |section: &str, model: &ModelConfig| {
        connect_section(home, variables, section, model).map_err(|cause| cause.to_string())
    };
    let agent = connect("model", &main);
    let judges = config.auxiliary.goal_judge.clone().inherit(&main);
    let judge = connect("auxiliary.goal_judge", &judges);
    let own_reviewer = config.auxiliary.goal_reviewer.clone().filter(|_| config.goals.review);
    let own_reviewer = own_reviewer.map(|own| connect("auxiliary.goal_reviewer", &own.inherit(&judges)));
    let delegate =
        config.auxiliary.delegate.clone().map(|own| connect("auxiliary.delegate", &own.inherit(&main)));
    let fallbacks = config.fallback_providers.iter().zip(1..).map(async |(fallback, number)| {
        let model = connect("fallback_providers", &fallback.clone().inherit(&main));
        Finding::of(&format!("fallback {number}"), call_tool(&model).await)
    });
    let (agents_call, fallbacks, judges_call, transcription) =
        tokio::join!(call_tool(&agent), join_all(fallbacks), call_tool(&judge), transcribe(installation));

    let mut findings = vec![Finding::of("model", agents_call)];
    findings.extend(fallbacks);
    // Only now, so that a local server's loading and its queue don't count against the judge's time-out.
    findings.push(match &judge {
        Ok(judge) => give_verdict(installation, &**judge, judges_call.is_ok()).await,
        Err(cause) => Finding::fault("judge", cause),
    });
    match (&own_reviewer, judges_call) {
        (Some(reviewer), _) => findings.push(Finding::of("reviewer", call_tool(reviewer).await)),
        (None, Err(cause)) if config.goals.review && judge.is_ok() => {
            let cure =
                "so it may not open files when it reviews; auxiliary.goal_reviewer chooses another model";
            findings.push(Finding::warning(
                "reviewer",
                format!("the judge's model made no tool call, {cure} ({cause})"),
            ));
        }
        (None, _) => {}
    }
    if let Some(delegate) = &delegate {
        findings.push(Finding::of("child agents", call_tool(delegate).await));
    }
    findings.extend(transcription);
    let others = own_reviewer.iter().chain(&delegate).flatten();
    let priced = wiring::ensure_priced(installation, agent.iter().chain(&judge).chain(others));
    findings.extend(priced.err().map(|cause| Finding::fault("budget", cause.to_string())));
    findings
}

async fn call_tool(model: &Connected) -> Result<String, String> {
    let model = model.as_ref()?;
    let name = model.name();
    let tools = [&ToolSpec {
        name: TOOL.to_owned(),
        description: "Shows that tool calls get through.".to_owned(),
        parameters: Schema::new(
            &json!({"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}),
        ),
    }];
    let messages = [Message::User { text: format!("Call the tool `{TOOL}` with the word \"hello\".") }];
    let request = Request { tools: &tools, ..Request::of(&messages) };
    let completion = timeout(TEST_TIMEOUT, model.complete(request, &|_| ())).await.map_err(|_| slow(name))?;
    let reply = completion.map_err(|error| error.message)?.reply;
    let is_sound = |call: &ToolCall| {
        call.name == TOOL && serde_json::from_str(&call.arguments).is_ok_and(|it: Value| it.is_object())
    };
    let answer = match reply.calls.first() {
        Some(call) if is_sound(call) => return Ok(format!("{name} made a tool call")),
        Some(call) => {
            format!("the broken call {}", headline(&format!("{}({})", call.name, call.arguments), 80))
        }
        None => format!("the text \"{}\"", headline(&reply.text, 80)),
    };
    Err(format!(
        "{name} was asked for a tool call and gave {answer}; choose a model that can call tools, or turn them \
         on at its server (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser)"
    ))
}

/// Has the judge give one real verdict. A judge is never given tools, so only its verdict can be a fault.
async fn give_verdict(installation: &Installation, model: &dyn Model, called_tool: bool) -> Finding {
    let case = Case {
        criteria: Criteria { text: "Say what two and two make.".to_owned(), ..Criteria::default() },
        reply: "Two and two make four.".to_owned(),
        ..Case::default()
    };
    let judgement = judge(model, &Meter::default(), &case, installation.config.goals.judge_timeout).await;
    let (name, reason) = (model.name(), judgement.verdict.reason);
    match judgement.verdict.finding {
        _ if judgement.failed => {
            Finding::fault("judge", format!("{name}: {reason} (auxiliary.goal_judge chooses another model)"))
        }
        goal::Finding::Done if called_tool => {
            Finding::ok("judge", format!("{name} made a tool call and gave a verdict"))
        }
        goal::Finding::Done => Finding::ok(
            "judge",
            format!("{name} gave a verdict; it made no tool call, and needs none for that"),
        ),
        _ => Finding::warning(
            "judge",
            format!(
                "{name} took a goal that is met for unmet ({reason}); measure it with `tenax judge eval`"
            ),
        ),
    }
}

/// Tries the transcription model, if one is configured.
async fn transcribe(Installation { config, variables, .. }: &Installation) -> Option<Finding> {
    let transcriber =
        Transcriber::of(&config.auxiliary.transcription, &|name| variables.get(name)).transpose()?;
    let outcome = async {
        let transcriber = transcriber.map_err(|cause| format!("auxiliary.transcription: {cause}"))?;
        timeout(TEST_TIMEOUT, transcriber.transcribe(&silence())).await.map_err(|_| slow("the server"))??;
        Ok("it took a recording".to_owned())
    };
    Some(Finding::of("transcription", outcome.await))
}

/// Returns a recording of one second of silence, in 16-bit mono.
fn silence() -> Document {
    const RATE: u32 = 11_025;
    const BYTES: u32 = RATE * 2;
    let [pcm, channels, frame_bytes, bits] = [1, 1, 2, 16].map(u16::to_le_bytes);
    let format =
        [&pcm[..], &channels, &RATE.to_le_bytes(), &BYTES.to_le_bytes(), &frame_bytes, &bits].concat();
    let chunk = |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let wave = [b"WAVE".to_vec(), chunk(b"fmt ", &format), chunk(b"data", &[0; BYTES as usize])].concat();
    Document { name: "silence.wav".to_owned(), content: chunk(b"RIFF", &wave) }
}

fn slow(who: &str) -> String {
    let limit = duration::show(TEST_TIMEOUT);
    format!(
        "{who} gave no answer in {limit}; see that its server is up, and not overloaded or rate-limiting you"
    )
}
