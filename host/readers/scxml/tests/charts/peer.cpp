// Runs charts in Qt's SCXML interpreter, for peer.rs.
//
// Each argument is a chart's path followed by events, all joined by commas. The start and each
// event print one line: the active states | the data | the events sent | the labels logged.

#include <QCoreApplication>
#include <QTextStream>
#include <QtScxml/QScxmlDataModel>
#include <QtScxml/QScxmlStateMachine>
#include <memory>

int main(int count, char **arguments) {
    QCoreApplication application(count, arguments);
    QTextStream out(stdout);
    for (const QString &job : application.arguments().mid(1)) {
        QStringList events = job.split(','), sent, logged;
        std::unique_ptr<QScxmlStateMachine> chart(QScxmlStateMachine::fromFile(events.takeFirst()));
        for (const QScxmlError &error : chart->parseErrors()) qFatal("%s", qPrintable(error.toString()));
        chart->connectToEvent("*", [&](const QScxmlEvent &event) {
            if (event.eventType() == QScxmlEvent::ExternalEvent && !event.originType().isEmpty()) sent << event.name();
        });
        QObject::connect(chart.get(), &QScxmlStateMachine::log, [&](const QString &label) { logged << label; });
        auto report = [&] {
            application.processEvents();
            application.processEvents(); // for the log, which is queued in turn
            QStringList data;
            for (const char *name : {"x", "y", "flag", "sum"})
                data << chart->dataModel()->scxmlProperty(name).toString();
            out << chart->activeStateNames(false).join(' ') << '|' << data.join(' ') << '|'
                << sent.join(' ') << '|' << logged.join(' ') << '\n';
            sent.clear();
            logged.clear();
        };
        chart->start();
        report();
        for (const QString &event : events) {
            if (chart->isRunning()) chart->submitEvent(event);
            report();
        }
    }
}
