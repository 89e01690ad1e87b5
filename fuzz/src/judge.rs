//! Reading a verdict, by way of a judge that says what it is told to.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tenax_agent::{Case, Judgement, judge};
use tenax_core::transcript::Reply;
use tenax_core::usage::Usage;
use tenax_llm::{Completion, Delta, Meter, Model, ModelError, Request};

pub fn judgement(answer: &str) -> Judgement {
    crate::block_on(judge(
        &Parrot(answer.to_owned()),
        &Meter::default(),
        &Case::default(),
        Duration::from_secs(60),
    ))
}

struct Parrot(String);

#[async_trait]
impl Model for Parrot {
    fn name(&self) -> &str {
        "parrot"
    }

    fn context_length(&self) -> Option<u64> {
        None
    }

    fn is_priced(&self) -> bool {
        false
    }

    fn sibling(&self, _: &str) -> Arc<dyn Model> {
        Arc::new(Self(self.0.clone()))
    }

    async fn complete(&self, _: Request<'_>, _: &(dyn Fn(Delta) + Sync)) -> Result<Completion, ModelError> {
        let reply = Reply { text: self.0.clone(), ..Reply::default() };
        Ok(Completion { reply, usage: Usage::default(), stand_in: None })
    }
}
