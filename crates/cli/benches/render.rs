//! Times the rendering of a reply of 1 MB and of 4 MB, in each platform's markup.

use std::hint::black_box;
use std::time::Instant;

use tenax_core::outbound::Text;

/// The kinds of reply. Each is repeated until the reply has its size.
const REPLIES: [(&str, &str); 5] = [
    (
        "prose",
        "The build **fails** in `parse_args`, as [the log](https://example.com/log) shows. It reads the \
         flags before the config is loaded, so a default hides what the user has set. Ask @ann first.\n\n",
    ),
    ("code", "    if left < right && *count > 0 { total_size += weights[index]; }\n"),
    ("one line", "word "),
    ("Chinese", "构建在解析参数时失败，因为配置还没有加载。"),
    ("all marks", "*a* `b` "),
];

fn main() {
    let formats = [
        ("telegram", tenax_telegram::FORMAT),
        ("discord", tenax_discord::FORMAT),
        ("slack", tenax_slack::FORMAT),
        ("matrix", tenax_matrix::FORMAT),
        ("signal", tenax_signal::FORMAT),
        ("whatsapp", tenax_whatsapp::FORMAT),
        ("sms", tenax_sms::FORMAT),
        ("imessage", tenax_imessage::FORMAT),
    ];
    for (kind, unit) in REPLIES {
        for (platform, format) in formats {
            let [small, large] = [1, 4].map(|megabytes: usize| {
                let reply = Text::Markdown(unit.repeat((megabytes << 20) / unit.len()));
                let start = Instant::now();
                black_box(format.render(&reply));
                start.elapsed()
            });
            println!("{kind:10} {platform:9} 1 MB: {small:>9.1?}   4 MB: {large:>9.1?}");
        }
    }
}
