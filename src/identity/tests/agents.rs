use super::*;

#[track_caller]
fn assert_readings(cases: &[(&str, &str)]) {
    for (user_agent, expected) in cases {
        let user_agent = user_agent.replace("$CHROME", CHROME);
        assert_eq!(reading(&BUILT_IN, &user_agent), *expected, "{user_agent}");
    }
}

fn android(model: &str, suffix: &str) -> String {
    let engine = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/139.0.0.0 Mobile Safari/537.36";
    format!("Mozilla/5.0 (Linux; Android 13; {model}) {engine}{suffix}")
}

#[test]
fn every_entry_is_known_by_each_of_its_marks() {
    for crawler in BUILT_IN.crawlers() {
        let expected = format!("{} {}", crawler.category.as_str(), crawler.name);
        for mark in &crawler.user_agents {
            assert_eq!(reading(&BUILT_IN, &format!("{mark}/3.1")), expected);
            if crawler.name != "iTMS" {
                let wrapped = format!("{CHROME} (compatible; {}/3.1; +https://example.com/bot)", mark.to_uppercase());
                assert_eq!(reading(&BUILT_IN, &wrapped), expected);
            }
        }
    }
}

#[test]
fn the_longest_name_wins_and_a_link_counts_least() {
    assert_readings(&[
        ("Googlebot-Image/1.0", "search Googlebot-Image"),
        (
            "$CHROME (compatible; AdsBot-Google-Mobile; +http://www.google.com/mobile/adsbot.html)",
            "ads AdsBot-Google-Mobile",
        ),
        ("Mozilla/5.0 (compatible; adidxbot/3.0; +http://www.bing.com/bingbot.htm)", "ads AdIdxBot"),
        ("Mozilla/5.0 (compatible; Claude-User/2.0; +claudebot@anthropic.com)", "user-fetch Claude-User"),
        ("Mozilla/5.0 (compatible; YandexBot/4.0; +http://yandex.com/bots)", "search YandexBot"),
        ("Mozilla/5.0 (compatible; YandexNovelBot/1.0; +http://yandex.com/bots)", "search Yandex (other robots)"),
        ("$CHROME facebookexternalhit/1.1 Facebot Twitterbot/1.0", "preview iMessage"),
    ]);
}

#[test]
fn a_borrowed_name_is_no_claim() {
    assert_readings(&[
        ("Mozilla/5.0 (compatible; FernBot/1.0; like Googlebot)", "other FernBot"),
        ("Fern/1.0 (like Googlebot and bingbot)", "tool"),
        ("Fern/1.0 (like YandexBot; +http://yandex.com/bots)", "tool"),
        ("Fern/1.0 (Googlebot-compatible)", "tool"),
        ("Fern/1.0 (Googlebot compatible)", "tool"),
        ("Fern/1.0 (Googlebot like)", "tool"),
        ("Fern/1.0 (like a Googlebot)", "tool"),
        ("Fern/1.0 (like AdsBot-Google)", "tool"),
        ("Miniflux like Googlebot", "feed Miniflux"),
        ("Mozilla/5.0 (compatible; like Googlebot; FernBot/1.0)", "other FernBot"),
        ("Fern/1.0 (like Googlebot; web crawler)", "other Fern"),
        ("Fern crawler (compatible with GPTBot)", "other Fern crawler"),
        ("FernBot (compatible; Googlebot/2.1)", "other FernBot"),
        ("FernBot/1.0 (+https://fern.example/versus/googlebot)", "other FernBot"),
        ("(like Googlebot) crawler", "other crawler"),
        ("Miniflux/2.2 like Googlebot", "feed Miniflux"),
        ("$CHROME like Googlebot", "tool"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Googlebot/2.1", "search Googlebot"),
    ]);
}

#[test]
fn part_of_another_name_is_no_claim() {
    assert_readings(&[
        ("ThankyouBot/1.0", "other ThankyouBot"),
        ("CCBotanist/1.0", "tool"),
        ("Teomatic/1.0", "tool"),
        ("Mozilla/4.0 (compatible; MSIE 6.0; Windows NT 5.1; TeomaBar 2.01)", "browser"),
        ("omgilibot/0.4", "ai-training omgili"),
        ("YandexAdditionalBot/1.0", "ai-training YandexAdditional"),
        ("YandexDirectDyn/1.0", "ads YandexDirect"),
        ("AI2Bot-Dolma", "ai-training AI2Bot"),
        ("coccocbot-web/1.0", "search coccocbot"),
        ("iTMS", "feed iTMS"),
        ("itms/1.0", "tool"),
        ("$CHROME iTMS", "browser"),
    ]);
}

#[test]
fn an_unlisted_bot_goes_by_its_product_name() {
    assert_readings(&[
        ("FernBot/0.1 (+https://fern.example)", "other FernBot"),
        ("$CHROME (compatible; fern-spider/2; ops@fern.example)", "other fern-spider"),
        ("Scrapy/2.13.0 (+https://scrapy.org)", "other Scrapy"),
        ("python-requests/2.32 FernCrawler", "other FernCrawler"),
        ("Mozilla/5.0 (compatible; Fern/2.0; +https://fern.example/bot.html)", "other Fern"),
        ("Fern/2.0 (a friendly web crawler)", "other Fern"),
        ("Fern Spider 1.1", "other Fern Spider"),
        ("Mozilla/4.0 (compatible; MSIE 8.0; .NET CLR 2.0; Fern Bot 1.0)", "other Fern Bot"),
        ("Mozilla/5.0 (compatible; fernBot-2.2)", "other fernBot"),
        ("https://www.fern.example/bot", "other fern.example"),
    ]);
}

#[test]
fn a_bot_that_speaks_of_a_fetchers_work_is_a_fetcher() {
    assert_readings(&[
        ("FernBot/1.0 (RSS reader)", "feed FernBot"),
        ("FernRSSBot/1.0", "feed FernRSSBot"),
        ("UserssearchBot/1", "other UserssearchBot"),
        ("FernUptimeBot/1.0", "monitor FernUptimeBot"),
        ("FernBot/1.0 link preview", "preview FernBot"),
        ("FernBot/1.0 (feedback@fern.example)", "other FernBot"),
    ]);
}

#[test]
fn credentials_or_a_post_make_only_an_unlisted_bot_a_tool() {
    assert_eq!(BUILT_IN.identify(b"DeployBot/1.0", true).category(), Category::Tool);
    assert_eq!(BUILT_IN.identify(b"GPTBot/1.0", true).category(), Category::AiTraining);
    assert_eq!(BUILT_IN.identify(CHROME.as_bytes(), true).category(), Category::Browser);
}

#[test]
fn doubtful_agents_are_tools() {
    let headless = CHROME.replace("Chrome", "HeadlessChrome");
    for agent in
        ["", "curl/8.9.1", "git/2.40 (buildbot)", "Mozilla/5.0", "okhttp/4.12", "Bottle/1.0", "ABBOTT/2", &headless]
    {
        assert_eq!(reading(&BUILT_IN, agent), "tool", "{agent}");
    }
    assert_readings(&[("$CHROME (fern.io)", "tool"), ("$CHROME (compatible; Fern)", "tool")]);
}

#[test]
fn peoples_phones_and_apps_are_browsers() {
    for model in ["CUBOT KingKong 9", "CUBOT_X70", "Robot One", "Spider X2", "SEOUL 5"] {
        assert_eq!(reading(&BUILT_IN, &android(model, "")), "browser", "{model}");
    }
    for app in ["YandexSearch/24.1", "DuckDuckGo/5", "SogouMobileBrowser/6", "[Pinterest/Android]", "[FBMF/CUBOT;]"] {
        assert_eq!(reading(&BUILT_IN, &android("K", &format!(" {app}"))), "browser", "{app}");
    }
    assert_readings(&[
        ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", "browser"),
        ("Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; .NET CLR 3.5)", "browser"),
        ("Lynx/2.9.2 libwww-FM/2.14", "browser"),
    ]);
    assert_eq!(reading(&BUILT_IN, &android("K", " FernBot")), "other FernBot");
}

#[test]
fn a_claim_is_found_at_the_end_of_a_long_header() {
    assert_eq!(reading(&BUILT_IN, &("x ".repeat(8000) + "GPTBot/1.0")), "ai-training GPTBot");
}
