//! Templates, which the owner writes and a payload fills. A value is never itself read as a template.

use std::io::Cursor;

use minijinja::value::{Value, merge_maps};
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, context, escape_formatter};

use crate::refusal::Refusal;
use crate::tree::Json;

pub(crate) struct Template {
    /// The route's key that holds it.
    setting: &'static str,
    environment: Environment<'static>,
}

/// What to do about a value that is printed, but absent or null.
#[derive(Clone, Copy)]
pub(crate) enum Missing {
    Omit,
    Refuse,
}

/// What a template sees: the payload's own fields, and `webhook`.
pub(crate) struct Context(Value);

pub(crate) struct Rendered {
    pub text: String,
    /// Whether there was more than the limit.
    pub is_cut: bool,
}

impl Context {
    pub fn new(event_type: Option<&str>, payload: &Json) -> Self {
        let payload = payload.to_template_value();
        let ours = context! { webhook => context! { event => event_type, payload => payload.clone() } };
        Self(merge_maps([payload, ours]))
    }
}

impl Template {
    pub fn new(setting: &'static str, source: &str, missing: Missing) -> Result<Self, String> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Chainable);
        environment.set_formatter(move |out, state, value| match missing {
            _ if !(value.is_undefined() || value.is_none()) => escape_formatter(out, state, value),
            Missing::Omit => Ok(()),
            Missing::Refuse => Err(Error::new(ErrorKind::UndefinedError, "the body lacks a field")),
        });
        environment
            .add_template_owned(setting, source.to_owned())
            .map_err(|error| format!("`{setting}` is not a valid template: {error}"))?;
        Ok(Self { setting, environment })
    }

    /// Renders the template, and stops at `limit` bytes.
    pub fn render(&self, context: &Context, limit: usize) -> Result<Rendered, Refusal> {
        let mut output = Cursor::new(vec![0; limit].into_boxed_slice());
        let outcome = (self.environment.get_template(self.setting))
            .and_then(|template| template.render_captured_to(&context.0, &mut output).map(drop));
        let is_cut = match outcome {
            Ok(()) => false,
            Err(error) if error.kind() == ErrorKind::WriteFailure => true,
            Err(error) => return Err(self.refusal(&error)),
        };
        let written = &output.get_ref()[..output.position() as usize];
        let text = written.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Ok(Rendered { text: text.trim().to_owned(), is_cut })
    }

    pub fn refusal(&self, why: impl ToString) -> Refusal {
        Refusal::BadBody(format!(
            "the route's `{}` can't be made from this body ({}); mend the template, or keep such \
             deliveries out with `events` or `when`",
            self.setting,
            tenax_core::text::headline(&why.to_string(), 200),
        ))
    }
}
