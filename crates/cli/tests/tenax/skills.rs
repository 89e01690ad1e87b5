//! Skills that the agent proposes and an owner approves.

use std::fs;

use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use tenax_telegram::fake::Shown;

use crate::daemon::{OWNER, add_telegram};
use crate::site::Site;

/// Makes a site whose agent proposes the draft that it is sent, and then repeats what the tool said.
async fn site() -> Site {
    Site::new(async |call| {
        let text = call.last_text();
        match text.find('{').zip(text.rfind('}')) {
            _ if call.after_tool() => Answer::text(&format!("Result: {text}")),
            Some((start, end)) => Answer::call("save_skill", text[start..=end].parse().unwrap()),
            None => Answer::text("Hello."),
        }
    })
    .await
}

fn draft(name: &str, steps: &str) -> Value {
    json!({"name": name, "description": "Use when: somebody wants tea", "steps": steps})
}

fn replacement(name: &str, steps: &str) -> Value {
    let mut draft = draft(name, steps);
    draft["replace"] = json!(true);
    draft
}

async fn send(site: &Site, text: impl ToString) -> String {
    site.succeeds(&["send", &text.to_string()]).await
}

#[tokio::test]
async fn an_owner_sees_the_whole_skill_each_time_and_later_sessions_have_it() {
    let site = site().await;
    let (_daemon, file) = (site.serve().await, site.home().join("skills/tea/SKILL.md"));
    let steps = format!("{}Serve.", "Stir the pot. ".repeat(1000));
    let request = send(&site, draft("Tea", &steps)).await;
    assert!(request.contains("it adds the skill tea") && request.contains(&steps), "{request}");
    assert!(!file.exists());
    let answer = send(&site, "yes").await;
    assert!(answer.starts_with("✓ Approved") && answer.contains("The skill is saved"), "{answer}");
    assert!(request.contains(&fs::read_to_string(&file).unwrap()));
    send(&site, "/new").await;
    send(&site, "hi").await;
    let prompt = site.provider.calls().pop().unwrap().messages()[0].to_string();
    assert!(prompt.contains("skills/tea/SKILL.md): Use when: somebody wants tea"), "{prompt}");

    assert!(send(&site, draft("tea", "Boil.")).await.contains("There is a skill named tea already"));
    assert!(send(&site, replacement("tea", "Boil.")).await.contains("it replaces the skill tea"));
    assert!(send(&site, "/approve always").await.contains("only this once"));
    let request = send(&site, replacement("tea", "Burn.\u{202e}\u{e0041}")).await;
    assert!(request.contains(r"Burn.\u{202e}\u{e0041}"), "{request}");
    assert!(send(&site, "no").await.contains("denied"));
    assert!(fs::read_to_string(&file).unwrap().ends_with("---\nBoil.\n"));
}

#[tokio::test]
async fn a_members_proposal_waits_for_an_owner() {
    let mut site = site().await;
    let telegram = add_telegram(&mut site).await;
    site.config["platforms"]["telegram"]["owners"] = json!([OWNER]);
    site.config["platforms"]["telegram"]["allowed_users"] = json!([8]);
    let (member, _daemon) = (telegram.person(8), site.serve().await);
    member.say(&draft("tea", "Boil.").to_string());
    let request = member.sees("An owner answers").await;
    member.press(&request, "Approve");
    member.say("yes");
    member.say("/approve always");
    let thrice = |shown: &[Shown]| {
        let refusals = shown.iter().filter(|it| it.text.contains("Only an owner can"));
        (refusals.count() == 3).then_some(())
    };
    member.until("three refusals", thrice).await;
    assert!(!site.home().join("skills/tea").exists());
    site.succeeds(&["send", "--chat", "telegram:8", "/approve"]).await;
    member.sees("The skill is saved").await;
}

#[tokio::test]
async fn a_draft_that_is_unfit_is_refused_and_nothing_is_overwritten_unasked() {
    let site = site().await;
    let (_daemon, skills) = (site.serve().await, site.home().join("skills"));
    std::os::unix::fs::symlink(site.folder(), skills.join("linked")).unwrap();
    for (unfit, words) in [
        (draft("../tea", "Boil."), "A skill's name"),
        (draft("a/b", "Boil."), "A skill's name"),
        (draft("", "Boil."), "A skill's name"),
        (draft(&"a".repeat(65), "Boil."), "A skill's name"),
        (draft("tea", &"a".repeat(16_001)), "over 16,000 bytes"),
        (draft("tea", " "), "can't be empty"),
        (replacement("linked", "Boil."), "is a link"),
    ] {
        let said = send(&site, unfit).await;
        assert!(said.contains(words) && !said.contains("approval"), "{said}");
    }
    assert_eq!(
        (fs::read_dir(&skills).unwrap().count(), fs::read_dir(site.folder()).unwrap().count()),
        (1, 0)
    );

    assert!(send(&site, draft("tea", "Boil.")).await.contains("it adds the skill tea"));
    let (file, by_hand) = (skills.join("drinks/green/skill.md"), "---\nname: Tea\ndescription: Mine\n---\n");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, by_hand).unwrap();
    assert!(send(&site, "yes").await.contains("There is a skill named tea already"));
    assert_eq!(fs::read_to_string(file).unwrap(), by_hand);
}
